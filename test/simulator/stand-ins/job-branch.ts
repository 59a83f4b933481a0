import type { Change } from "../../../src/types/delivery.js";
import type { JobBranch } from "../../../src/workspace/worktree/job-branch.js";
import type { Worktree } from "../../../src/workspace/worktree/worktree.js";
import { BASE, type Files } from "../git.js";
import { checkLanding } from "../invariants/attempts.js";
import { world } from "../world.js";

// Branches and worktrees in memory. Each operation takes a while and is then done at once, and no merge conflicts.

const stateOf = (blob: string | undefined) => (blob === undefined ? null : { blob, mode: "100644" });

function between(from: Files, to: Files): Change[] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((path) => from.get(path) !== to.get(path))
    .sort()
    .map((path) => ({ path, before: stateOf(from.get(path)), after: stateOf(to.get(path)) }));
}

async function slowly<T>(work: () => T): Promise<T> {
  await world.scheduler.sleep(world.random.between(0, 8));
  return work();
}

export function openJobBranch({ folder, key: jobId }: { folder: string; key: string }): Partial<JobBranch> {
  const { git, files } = world;
  const tip = () => git.branches.get(jobId) ?? BASE;

  function worktree(name: string): Partial<Worktree> {
    const dir = `${folder}/${name}`;
    const state = () => git.worktrees.get(dir) ?? { head: BASE, taken: BASE };
    const present = (): Files =>
      new Map(
        [...files].flatMap(([path, text]) => (path.startsWith(`${dir}/`) ? [[path.slice(dir.length + 1), text]] : [])),
      );
    function put(changes: readonly Change[]) {
      for (const { path, after } of changes) {
        if (after) files.set(`${dir}/${path}`, after.blob);
        else files.delete(`${dir}/${path}`);
      }
    }
    function save() {
      const { head, taken } = state();
      if (between(git.filesOf(head), present()).length > 0)
        git.worktrees.set(dir, { head: git.commit([head], present(), name), taken });
      return state().head;
    }
    function sync() {
      const [ours, theirs] = [save(), tip()];
      let head = git.holds(ours, theirs) ? ours : theirs;
      if (!git.holds(head, ours)) {
        const own = between(git.filesOf(state().taken), present());
        put(between(present(), git.filesOf(theirs)));
        put(own);
        head = git.commit([ours, theirs], present(), name);
      }
      put(between(present(), git.filesOf(head)));
      git.worktrees.set(dir, { head, taken: theirs });
      return { commit: head, tip: theirs };
    }
    return {
      dir,
      ensure: () => slowly(() => {}),
      update: async () => [],
      readiness: async () => ({ at: 0, problems: [], variables: {} }),
      save: () => slowly(save),
      sync: () => slowly(sync),
      changes: () => slowly(() => between(git.filesOf(state().taken), present())),
      put: (changes) => slowly(() => put(changes)),
      tidy: () => slowly(() => put(between(present(), git.filesOf(state().head)))).then(() => []),
      patch: async (changes) => changes.map(({ path }) => path).join("\n"),
      read: async ({ blob }) => Buffer.from(blob),
      missingFrom: async () => [],
      noteWritten: async () => {},
      withoutUntracked: async (work) => ({ result: await work(), paths: [] }),
    };
  }

  return {
    worktree: worktree as JobBranch["worktree"],
    create: async () => BASE,
    tip: async () => tip(),
    cleanUp: () => slowly(() => []),
    advance: (synced) =>
      slowly(() => {
        if (tip() === synced.tip && git.holds(synced.commit, synced.tip)) git.branches.set(jobId, synced.commit);
        checkLanding(jobId);
        return git.holds(tip(), synced.commit);
      }),
    retreat: (synced) =>
      slowly(() => synced.commit !== synced.tip && tip() === synced.commit && !!git.branches.set(jobId, synced.tip)),
  };
}
