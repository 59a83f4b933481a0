import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Command, InvalidArgumentError } from "commander";
import type { MusterOptions } from "../../api.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { type Cli, interruptible } from "../cli.js";
import { bareCommand } from "../command.js";
import { projectDir, type ReadFlags } from "../open.js";
import { toned } from "../terminal/line.js";
import { append } from "../values.js";

interface ServeFlags extends Pick<ReadFlags, "model" | "json"> {
  dir?: string[];
  host: string;
  port: number;
  socket?: string;
  publicUrl?: URL;
  workspace?: string;
  verbose?: boolean;
}

export function addServe(program: Command, cli: Cli): void {
  bareCommand(program, "serve", "Serve the web app and the HTTP API, and run their jobs", [
    "",
    "--dir ~/api --dir ~/site --port 0 --json",
    "--host 0.0.0.0 --public-url https://muster.example.com",
  ])
    .option("--dir <dir>", "register a project (repeatable; default: the current directory)", append)
    .option("--host <address>", "where to listen", "127.0.0.1")
    .option("--port <n>", "the port, or 0 for any that is free", parsePort, 7420)
    .option("--socket <path>", "also listen on this Unix socket, which only you can open")
    .option("--public-url <url>", "the address that people use, behind a proxy or under another name", parseOrigin)
    .option("--workspace <name>", "register the projects in this workspace, and print its owner's token")
    .option("--model <provider/id>", "the model (default: from the settings, or the API key that is set)")
    .option("--verbose", "log every request")
    .option("--json", "print the address, an owner's token and a login link as JSON")
    .action((flags: ServeFlags) => interruptible((signal) => serve(cli, flags, signal)));
}

async function serve(cli: Cli, { dir = ["."], json, ...flags }: ServeFlags, signal: AbortSignal): Promise<void> {
  const dirs = dir.map((each) => projectDir({ dir: each }));
  const { startServer } = await import("../../server/server.js");
  const server = await startServer({ ...flags, dirs, env: cli.env, logTo: process.stderr });
  try {
    const { url } = server;
    if (json) cli.out.json({ url, token: await server.token(), loginUrl: await server.loginUrl() });
    else {
      cli.out.lines([
        ["Muster is serving at ", toned("strong", url)],
        `Sign a browser in, once: ${await server.loginUrl()}`,
        "For scripts and --server, make a token: muster token create NAME",
      ]);
    }
    if (!signal.aborted) await new Promise((stop) => signal.addEventListener("abort", stop));
  } finally {
    await server.close();
  }
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("Give a port from 0 to 65535.");
}

function parseOrigin(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new InvalidArgumentError("Give an address with no path, such as https://muster.example.com.");
}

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
  const own = module === undefined ? {} : await loadModule(module);
  const { startWorker } = await import("../../server/worker.js");
  const worker = await startWorker({ ...own, projects, workspace, env: cli.env, logTo: process.stderr });
  if (!signal.aborted) await new Promise((stop) => signal.addEventListener("abort", stop));
  await worker.close();
}

function cloneIn(text: string): [name: string, dir: string] {
  const [, name, path = text] = /^([^=/]+)=(.+)$/s.exec(text) ?? [];
  const dir = projectDir({ dir: path });
  return [name ?? basename(dir), dir];
}

async function loadModule(file: string): Promise<Pick<MusterOptions, "tools" | "runners">> {
  const { tools, runners } = await import(pathToFileURL(resolve(file)).href).catch((error) => {
    throw new Refusal("bad_module", `${file} could not be loaded: ${messageOf(error)}`);
  });
  if (tools || runners) return { tools, runners };
  throw new Refusal("bad_module", `${file} exports neither "tools" nor "runners". Export one of them by that name.`);
}
