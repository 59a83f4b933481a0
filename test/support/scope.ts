import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import type { ToolSpec } from "../../src/tools/tool.js";
import type { Policy } from "../../src/types/policy.js";
import type { ProcessLog } from "../../src/types/process.js";
import type { Scope } from "../../src/workspace/paths.js";
import { runShell } from "../../src/workspace/sandbox/sandbox.js";
import { freshProject } from "./folders.js";

export const unlogged: ProcessLog = { started: async () => {}, ended: async () => {} };

/** A fresh project, and a member's scope in it. */
export function freshScope(files: Record<string, string | Uint8Array> = {}, policy: Partial<Policy> = {}, git = false) {
  const project = freshProject(files, { git });
  const scope: Scope = {
    dir: project.dir,
    policy: { roots: ["."], allow: [[]], ask: [], deny: [], tools: [], sandbox: "auto", ...policy },
    outerRoots: ["."],
    busy: [],
    granted: [],
    readable: [],
    home: project.home,
    scratch: join(project.home, "jobs/1/member"),
    cache: join(project.home, "cache"),
    env: project.env,
    commandSeconds: 100,
  };
  return {
    ...project,
    scope,
    has: (path: string) => existsSync(resolve(scope.dir, path)),
    text: (path: string) => readFileSync(resolve(scope.dir, path), "utf8"),
  };
}

export function sh(scope: Scope, command: string, more: Partial<Parameters<typeof runShell>[0]> = {}) {
  const signal = new AbortController().signal;
  return runShell({ command, scope, timeoutMs: 100_000, signal, processes: unlogged, ...more });
}

/** Which of the commands succeed, each in a subshell of one sandbox. */
export async function succeeding(scope: Scope, commands: string[], more = {}) {
  const script = commands.map((command, index) => `(${command}) >/dev/null 2>&1 && echo ${index}`).join("\n");
  const { stdout, stderr } = await sh(scope, script, more);
  expect(stderr).toBe("");
  return commands.filter((_, index) => stdout.split("\n").includes(String(index)));
}

/** The size of these tools in a request of the chat protocol. */
export function chatBytes(specs: ToolSpec[]): number {
  const tools = specs.map(({ inputSchema: parameters, ...rest }) => ({
    type: "function",
    function: { ...rest, parameters },
  }));
  return Buffer.byteLength(JSON.stringify(tools));
}
