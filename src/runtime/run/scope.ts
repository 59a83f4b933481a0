import { dirname, join } from "node:path";
import { loadRules, type Project } from "../../config/project.js";
import { lineOf } from "../../kernel/commands/children.js";
import type { Lock } from "../../store/schema.js";
import { basePolicy, intersect, narrow } from "../../tools/policy.js";
import type { Environment } from "../../types/json.js";
import { intersectRoots } from "../../types/roots.js";
import type { Scope } from "../../workspace/paths.js";
import { memberFolder, projectFolder } from "../../workspace/paths.js";
import type { Context } from "../context.js";
import { trustOf } from "../project.js";
import type { Lease } from "./lease.js";

interface Place {
  project: Project;
  /** For commands. */
  env: Environment;
  site: number;
  dir: string;
}

/** What confines a member at this moment: its snapshot, the settings as they are now, and its task's ancestors. */
export async function scopeOf(context: Context, lease: Lease, { project, env, site, dir }: Place): Promise<Scope> {
  const { job } = lease.started;
  const { home } = context;
  const live = basePolicy(
    await loadRules({ dir: project.dir, home, env: context.env, trust: trustOf(context, job.setup.trust) }),
  );

  return lease.act(async (tx, state) => {
    const { member } = state;
    // Nobody delegated to the lead, so the settings reach it whichever way they change.
    const own = member.role === "lead" ? narrow(live, member.profile) : intersect(member.policy, live);
    const [task, ...ancestors] = await lineOf(tx, state.task);
    const outerRoots = ancestors.reduce(
      (roots, { assignment }) => intersectRoots(roots, assignment.roots),
      task?.writes ? own.roots : [],
    );
    const line = new Set([task, ...ancestors].map((each) => each?.id));
    const busy: Lock[] = [];
    for (const lock of tx.job.locks.filter((each) => each.site === site && !line.has(each.taskId))) {
      // A lock lasts until its run has ended, but a task whose work is accepted has nothing left to guard.
      if ((await tx.tasks.get(lock.taskId)).status !== "completed") busy.push(lock);
    }
    return {
      dir,
      policy: { ...own, roots: intersectRoots(outerRoots, task?.assignment.roots ?? []) },
      outerRoots,
      busy,
      granted: tx.job.granted,
      readable: project.skills.map(({ path }) => dirname(path)),
      home,
      scratch: join(memberFolder(home, job.id, member.id), "scratch"),
      cache: join(projectFolder(home, job.dir), "cache"),
      env,
      commandSeconds: project.settings.limits.commandSeconds,
    };
  });
}
