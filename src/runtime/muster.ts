import type { LiveMuster } from "../api.js";
import { isInProject, rootOf } from "../config/project-root.js";
import { type JobFilter, jobIdByPrefix, listJobs, listJobsIn } from "../kernel/queries/jobs.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import type { JobSummary } from "../types/status.js";
import { contains, copiesFolder } from "../workspace/paths.js";
import type { Host } from "./host.js";
import { jobOf } from "./job.js";

const JOBS_LISTED = 50;

/** A host as the library's callers see it. */
export function musterOf(host: Host): LiveMuster {
  const { kernel, dir } = host;
  const close = (): Promise<void> => host.close();

  /** Wherever in the project they started. */
  function projectJobs(session: Session, filter: JobFilter, withCopies = true): Promise<JobSummary[]> {
    const root = rootOf(dir);
    const copies = copiesFolder(host.home, root);
    return listJobsIn(session, (each) => isInProject(each, root) || (withCopies && contains(copies, each)), filter);
  }

  /** An evaluation's jobs must not take the place of the one that a person means to undo or resume. */
  async function newestJob(session: Session): Promise<string | undefined> {
    const [own] = await projectJobs(session, { limit: 1 }, false);
    return (own ?? (await projectJobs(session, { limit: 1 }))[0])?.id;
  }

  return {
    async start(options, model) {
      const [{ checkOptions }, { draftJob }, scheduler] = await Promise.all([
        import("./options.js"),
        import("./start.js"),
        host.scheduler(),
      ]);
      const context = typeof model === "string" ? { ...host, options: { ...host.options, model } } : host;
      const create = await draftJob(context, { ...checkOptions(host.options, options), dir });
      const id = await kernel.transact(async (command) => (await create(command)).job.id);
      await scheduler.attach(id);
      if (options.pullRequest || options.watch) (await host.forge()).attach(id);
      return jobOf(host, id);
    },
    async job(given) {
      const id = await kernel.store.read((session) =>
        given === undefined ? newestJob(session) : jobIdByPrefix(session, given),
      );
      if (id) return jobOf(host, id);
      throw new Refusal(
        "no_job",
        `No job has run in ${rootOf(dir)}. Start one with \`muster run\`, or see all with \`muster list --all\`.`,
      );
    },
    jobs: ({ all, limit = JOBS_LISTED, search, state } = {}) =>
      kernel.store.read((session) => {
        const filter = { limit, search, state };
        return all ? listJobs(session, null, filter) : projectJobs(session, filter);
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
