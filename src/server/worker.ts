import { realpathSync } from "node:fs";
import { type DestinationStream, type Logger, pino } from "pino";
import type { MusterOptions } from "../api.js";
import { redactor } from "../config/environment.js";
import { isFolder } from "../config/files.js";
import { openHost } from "../open.js";
import { FIRST_WORKSPACE } from "../people/users.js";
import type { Host } from "../runtime/host.js";
import { Membership } from "../runtime/nodes/membership.js";
import { projectOf } from "../runtime/project.js";
import { statement } from "../store/statement.js";
import { Refusal } from "../types/refusal.js";

const namesIn = statement<{ workspace: string }, { name: string }>((db, p) =>
  db
    .selectFrom("projects")
    .innerJoin("workspaces", "workspaces.id", "projects.workspaceId")
    .select("projects.name")
    .where("workspaces.name", "=", p.workspace),
);

interface WorkerOptions extends Omit<MusterOptions, "dir"> {
  /** This host's clone of each project, by the project's name. */
  projects: [name: string, dir: string][];
  workspace?: string;
  /** Default: no log. */
  logTo?: DestinationStream;
}

/** A node with no API: it runs the jobs that servers take in. `close` drains it. */
export async function startWorker(options: WorkerOptions): Promise<{ close(): Promise<void> }> {
  const { projects, workspace = FIRST_WORKSPACE } = options;
  const dirs = new Map(projects.map(([name, dir]) => [name, realpathSync(dir)]));
  if (dirs.size < projects.length) {
    throw new Refusal("bad_dir", "Two directories stand for the same project. Name each: --dir NAME=DIR.");
  }
  const host = await openHost({ ...options, dir: projects[0]?.[1] });
  const log = openLog(host, options.logTo);
  try {
    // What would halt every job of a project is refused before this node takes one.
    for (const dir of dirs.values()) await projectOf(host, dir, null);
    const known = await host.kernel.store.read((session) => session.run(namesIn, { workspace }));
    for (const project of dirs.keys()) {
      if (!known.some(({ name }) => name === project)) log.warn({ project }, "no server has registered it yet");
    }
    const membership = new Membership(host, (each) => (each.workspace === workspace ? dirs.get(each.name) : undefined));
    await (await host.scheduler()).join(membership);
    (await host.forge()).serve();
  } catch (error) {
    await host.close();
    throw error;
  }
  log.info({ workspace, projects: Object.fromEntries(dirs) }, "working");
  return {
    close() {
      log.info("draining");
      return host.close({ drainMs: DRAIN_MS });
    },
  };
}

/** How long a step may take to end when a node stops. Under the 30 seconds that supervisors commonly allow. */
export const DRAIN_MS = 20_000;

/** Runs the jobs that came through a server, of every project whose registered directory is on this machine. */
export async function serveJobs(host: Host): Promise<void> {
  await (await host.scheduler()).join(new Membership(host, ({ dir }) => (isFolder(dir) ? dir : undefined)));
  (await host.forge()).serve();
}

/** One JSON object a line. Keys and the database's address are hidden wherever an error may have picked them up. */
export function openLog(host: Host, to: DestinationStream | undefined, verbose = false): Logger {
  const level = verbose ? "debug" : "info";
  const log = pino({ enabled: to !== undefined, level, hooks: { streamWrite: redactor(host.env, host.settings) } }, to);
  host.reportOnStore = (message, isTrouble) => log[isTrouble ? "error" : "info"](message);
  return log;
}
