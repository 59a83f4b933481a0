import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Command } from "commander";
import type { MusterOptions } from "../../api.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { bareCommand } from "../command.js";
import { projectDir } from "../open.js";
import { interruptible } from "../running/interrupt.js";
import { append } from "../values.js";

interface WorkerFlags {
  dir?: string[];
  workspace?: string;
  module?: string;
}

export function addWorker(program: Command, cli: Cli): void {
  bareCommand(program, "worker", "Run the jobs of a server whose database this shares", [
    "",
    "--dir ~/api --dir site=/srv/www",
    "--module ./tools.mjs",
  ])
    .option(
      "--dir <[name=]dir>",
      "this host's clone of a project, which is known by its folder's name (repeatable; default: the current directory)",
      append,
    )
    .option("--workspace <name>", "the workspace that the projects are registered in")
    .option("--module <file>", "a JavaScript module that exports tools or runners, as openMuster() takes them")
    .action((flags: WorkerFlags) => interruptible((signal) => work(cli, flags, signal)));
}

async function work(cli: Cli, { dir = ["."], workspace, module }: WorkerFlags, signal: AbortSignal): Promise<void> {
  const projects = dir.map(cloneIn);
  const own = module === undefined ? {} : await load(module);
  const { startWorker } = await import("../../server/nodes/worker.js");
  const worker = await startWorker({ ...own, projects, workspace, env: cli.env, logTo: process.stderr });
  if (!signal.aborted) await new Promise((stop) => signal.addEventListener("abort", stop));
  await worker.close();
}

function cloneIn(text: string): [name: string, dir: string] {
  const [, name, path = text] = /^([^=/]+)=(.+)$/s.exec(text) ?? [];
  const dir = projectDir({ dir: path });
  return [name ?? basename(dir), dir];
}

async function load(file: string): Promise<Pick<MusterOptions, "tools" | "runners">> {
  const { tools, runners } = await import(pathToFileURL(resolve(file)).href).catch((error) => {
    throw new Refusal("bad_module", `${file} could not be loaded: ${messageOf(error)}`);
  });
  if (tools || runners) return { tools, runners };
  throw new Refusal("bad_module", `${file} exports neither "tools" nor "runners". Export one of them by that name.`);
}
