import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { MusterOptions, StartOptions } from "../api.js";
import { foldersDownTo } from "../config/project-root.js";
import { recordPath } from "../config/trust.js";
import { setBudget } from "../kernel/commands/job.js";
import { notice } from "../kernel/commands/messages.js";
import { openHost } from "../open.js";
import type { Host } from "../runtime/host.js";
import { jobOf } from "../runtime/job.js";
import { checkOptions } from "../runtime/options.js";
import { draftJob } from "../runtime/start.js";
import { Refusal } from "../types/refusal.js";
import type { JobStatus } from "../types/status.js";
import { replaceFile, statOf, textOf } from "../workspace/files.js";
import { runGit } from "../workspace/git/git.js";
import { CONFIGURATION, copiesFolder, projectFolder, realOrSame } from "../workspace/paths.js";
import { discard } from "../workspace/sandbox/carry.js";
import { type Copy, copyAt, createCopy, environmentIn, furnish } from "./copy.js";
import type { Scratch } from "./scratch.js";
import type { Source } from "./source.js";
import type { Case } from "./suite.js";

// The job of one case under one configuration: an ordinary job, sealed in a copy of the case's base.

/** One way to run a goal. */
export interface Config {
  name: string;
  /** As the person wrote them. */
  flags: string;
  open: Pick<MusterOptions, "approve" | "trust"> & { model?: string };
  start: StartOptions;
}

export function copyFor(source: Source, jobId: string): Copy {
  const top = source.checkout.git.cwd;
  return copyAt(source, join(copiesFolder(source.home, top), jobId, basename(top)));
}

/** Nobody watches an evaluation, so what would ask a person is denied unless the configuration approves it. */
async function withHost<T>(place: MusterOptions, config: Config, use: (host: Host) => Promise<T>): Promise<T> {
  const host = await openHost({ ...place, ...config.open, approve: config.open.approve ?? "none" });
  try {
    return await use(host);
  } finally {
    await host.close();
  }
}

/** Refuses a configuration that could start no job, such as one with an unknown model, before anything is paid for. */
export function checkConfig({ dir, home, env }: Source, config: Config): Promise<void> {
  return withHost({ dir, home, env }, config, async (host) => {
    try {
      await draftJob(host, { ...checkOptions(host.options, { ...config.start, goal: "A goal." }), dir });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(error.code, `The configuration "${config.name}": ${error.message}`);
    }
  });
}

/** Makes the job's copy. No agent works there until the job exists, so one that was left half-made is made again. */
export async function prepareCopy(source: Source, subject: Case, jobId: string, scratch: Scratch): Promise<void> {
  const { top, dir } = copyFor(source, jobId);
  for (const folder of [dirname(top), projectFolder(source.home, dir)]) discard(folder);
  const copy = await createCopy(source, subject, top);
  await adoptSettings(source, copy);
  const dependencies = await furnish(source, subject, copy, scratch);
  await replaceFile(join(dirname(top), "dependencies"), dependencies.join("\0"));
}

/** It is today's settings and profiles that are being judged, so they replace the base's, with the trust that they have. */
async function adoptSettings({ dir, home, checkout }: Source, copy: Copy): Promise<void> {
  const paths: string[] = [];
  for (const folder of foldersDownTo(dir)) {
    const twin = join(copy.top, relative(checkout.git.cwd, folder));
    for (const name of CONFIGURATION) {
      const [from, to] = [join(folder, name), join(twin, name)];
      const holdsHome = `${home}/`.startsWith(`${from}/`);
      if (holdsHome || (!statOf(from) && !statOf(to))) continue;
      await rm(to, { recursive: true, force: true });
      if (existsSync(from)) await cp(from, to, { recursive: true, dereference: true });
      paths.push(relative(copy.top, to));
    }
    const trusted = textOf(recordPath(folder, home));
    if (trusted)
      await replaceFile(
        recordPath(twin, home),
        trusted.replace(/^.*/, () => `# ${JSON.stringify(twin)}`),
      );
  }
  for (const path of paths) {
    await runGit(copy.git, ["rm", "-r", "--quiet", "--cached", "--ignore-unmatch", "--", path]);
    if (existsSync(join(copy.top, path))) await runGit(copy.git, ["add", "--force", "--", path]);
  }
  if (paths.length > 0 && (await runGit(copy.git, ["diff", "--cached", "--name-only"]))) {
    await runGit(copy.git, ["commit", "--quiet", "--message=Use the current settings for agents"]);
  }
}

/** Removes what takes room in a scored job's copy. The rest stays for `muster diff`, until the job is pruned. */
export function trimCopy(source: Source, jobId: string): void {
  const { top, dir } = copyFor(source, jobId);
  const dependencies = textOf(join(dirname(top), "dependencies"))
    .split("\0")
    .filter(Boolean);
  for (const path of dependencies.map((each) => join(top, each))) {
    // An agent may have left a link on the way there, and that could lead to the person's own.
    if (statOf(path)?.isDirectory() && realOrSame(path) === path) discard(path);
  }
  discard(join(projectFolder(source.home, dir), "cache"));
}

export interface Stint {
  id: string;
  config: Config;
  /** Set if the job is yet to be created. */
  start?: { goal: string; about: string };
  /** The most that the job may have cost when it stops, if the evaluation has a limit. */
  maxCostUsd?: number;
  signal: AbortSignal;
  onNotice(text: string): void;
}

/** Runs a job until it ends or pauses. If `signal` aborts, the job is parked. */
export function runJob(source: Source, { id, config, start, maxCostUsd, signal, onNotice }: Stint): Promise<JobStatus> {
  const copy = copyFor(source, id);
  return withHost({ dir: copy.dir, home: source.home, env: environmentIn(source, copy) }, config, async (host) => {
    signal.throwIfAborted();
    if (start) {
      const options = checkOptions(host.options, { ...config.start, goal: start.goal, backend: "in-process" });
      const seal = { top: copy.top, hidden: source.hidden };
      const create = await draftJob(host, { ...options, id, key: `eval ${id}`, dir: copy.dir, seal });
      await host.kernel.transact(async (command) => notice(await create(command), start.about));
    }
    const limit = Math.min(config.start.maxCostUsd ?? Infinity, maxCostUsd ?? Infinity);
    const seen = await host.kernel.command(id, async (tx) => {
      const { maxCostUsd: _, ...budget } = tx.job.budget;
      setBudget(tx, { ...budget, ...(limit < Infinity && { maxCostUsd: limit }) });
      return tx.job.seq;
    });

    const job = jobOf(host, id);
    await job.resume({ now: true });
    for await (const event of job.events({ after: start ? 0 : seen, signal })) {
      if (event.type === "job.notice" && event.text !== start?.about) onNotice(event.text);
      if (event.type === "run.ended" && event.waitingFor?.kind === "retry")
        onNotice(`${event.waitingFor.reason} Trying again.`);
    }
    return job.status();
  });
}
