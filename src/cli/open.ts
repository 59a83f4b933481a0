import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Job, LiveMuster, MusterOptions } from "../api.js";
import { type Health, untilTrouble } from "../store/health.js";
import { Refusal } from "../types/refusal.js";
import { type Cli, Interrupted, onInterrupt } from "./cli.js";
import { type Client, clientOf, connect } from "./remote/client.js";

/** The flags that decide which Muster a command talks to. */
export interface OpenFlags extends Pick<MusterOptions, "dir" | "approve" | "trust"> {
  model?: string;
  server?: string;
  project?: string;
}

export interface ReadFlags extends OpenFlags {
  json?: boolean;
}

export function projectDir(flags: OpenFlags): string {
  const dir = resolve(flags.dir ?? ".");
  if (statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return dir;
  throw new Refusal("bad_dir", `${dir} is not a directory. Give --dir the folder of a project.`);
}

async function open(cli: Cli, flags: OpenFlags): Promise<{ muster: LiveMuster; health?: Health }> {
  const { model, approve, trust, server, project } = flags;
  if (server) return { muster: await (await import("./remote/muster.js")).remoteMuster(cli, server, project) };
  const dir = projectDir(flags);
  const [{ openHost }, { musterOf }] = await Promise.all([import("../open.js"), import("../runtime/muster.js")]);
  const host = await openHost({ dir, model, approve, trust, env: cli.env });
  return { muster: musterOf(host), health: host.kernel.store.health };
}

const LEFT_IN_OUTAGE = "Stopped without the database. Once it is back, `muster resume` goes on with an unfinished job.";

/** The one place where the command line opens a Muster. It is closed, and its jobs parked, after `use`. */
export async function withMuster<T>(cli: Cli, flags: OpenFlags, use: (muster: LiveMuster) => Promise<T>): Promise<T> {
  let stopListening = (): void => {};
  const interrupted = new Promise<number>((resolve) => {
    stopListening = onInterrupt(resolve);
  });
  let muster: LiveMuster | undefined;
  try {
    const opened = await open(cli, flags);
    muster = opened.muster;
    const used = use(muster);
    // A command that is interrupted reads where its job stands, which in an outage would never end.
    const leave = (code: number): Promise<T> =>
      untilTrouble(opened.health, used, () => Promise.reject(new Interrupted(code, LEFT_IN_OUTAGE)));
    return await Promise.race([used, interrupted.then(leave)]);
  } finally {
    stopListening();
    await muster?.close();
  }
}

export function withJob<T>(
  cli: Cli,
  flags: OpenFlags,
  id: string | undefined,
  use: (job: Job) => Promise<T>,
): Promise<T> {
  return withMuster(cli, flags, async (muster) => use(await muster.job(id)));
}

export interface Api extends Client {
  /** What a request that creates something should give as its `project`. With no server, it registers `--dir`. */
  project(): Promise<string | undefined>;
}

/** Calls the API on `--server`, or with none, in this process on the local store as its first owner. */
export async function withApi<T>(cli: Cli, flags: OpenFlags, use: (api: Api) => Promise<T>): Promise<T> {
  if (flags.server) return use({ ...connect(cli, flags.server), project: async () => flags.project });

  const { openLocalApi } = await import("../server/routes.js");
  const local = await openLocalApi({ dir: projectDir(flags), env: cli.env });
  try {
    return await use({ ...clientOf(local.send), project: async () => flags.project ?? local.project() });
  } finally {
    await local.close();
  }
}
