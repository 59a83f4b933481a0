import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Access, ToolSpec } from "../../tools/tool.js";
import type { Json, JsonObject } from "../../types/json.js";
import { shellWord } from "../../types/text.js";
import type { ToolCall } from "../../types/transcript.js";
import { SERVER } from "./setup.js";

/** Whether this is a call of one of Muster's own tools, which each agent spells in its own way. */
export function isMusterCall(use: ToolCallUpdate, tools: readonly ToolSpec[]): boolean {
  const mcp = mcpToolOf(use);
  if (mcp) return mcp.server === SERVER;
  // The title of any other kind is a path or a pattern, which a model chooses.
  if (use.kind && use.kind !== "other") return false;
  const label = use.name ?? use.title;
  return tools.some(({ name }) =>
    [`mcp__${SERVER}__${name}`, `mcp_${SERVER}_${name}`, `${SERVER}_${name}`].some((spelling) => spelling === label),
  );
}

/** A use of the agent's own tool, in the terms of Muster's gate. What cannot be told apart is put to a person. */
export function requestOf(use: ToolCallUpdate): { call: ToolCall; access: Access[] } {
  const id = use.toolCallId;
  const input = inputOf(use);
  const paths = pathsOf(use);
  // Codex calls a command by what it does, such as `read`. Gemini CLI sends no input, and the command as the title.
  const runs = use.kind === "execute" || (use.kind !== "other" && use.kind && input.command !== undefined);
  const command = runs && !mcpToolOf(use) ? commandOf(input.command ?? use.title) : undefined;

  if (command) {
    return { call: { id, name: "bash", args: { command } }, access: [{ kind: "command", command, unconfined: true }] };
  }
  const kind = PATH_KINDS[use.kind ?? ""];
  if (kind && paths.length > 0) {
    const args = paths.length === 1 ? { path: paths[0] } : { paths };
    return { call: { id, name: kind, args }, access: paths.map((path) => ({ kind, path })) };
  }
  const name = nameOf(use);
  const args = (use.rawInput ?? { title: use.title ?? null }) as Json;
  const unknown: Access = { kind: "tool", name, asks: true };
  return { call: { id, name, args }, access: use.kind === "fetch" ? fetchesOf(use, unknown) : [unknown] };
}

/** Gemini CLI names its URLs only in a title, which may be cut short. So those do not stand for the whole call. */
function fetchesOf(use: ToolCallUpdate, unknown: Access): Access[] {
  const { url } = inputOf(use);
  if (typeof url === "string") return [{ kind: "fetch", url }];
  const named = use.title?.match(/https?:\/\/[^\s"'<>,)]+/g) ?? [];
  return [unknown, ...named.map((each): Access => ({ kind: "fetch", url: each }))];
}

/** For writes that were allowed. Codex opens its sandbox for the file alone, and so cannot make a new folder for it. */
export async function makeFolders(access: Access[], dir: string): Promise<void> {
  for (const each of access) {
    // If this fails so does the write, which tells the agent why.
    if (each.kind === "write") await mkdir(dirname(resolve(dir, each.path)), { recursive: true }).catch(() => {});
  }
}

const PATH_KINDS: Record<string, "read" | "write"> = {
  read: "read",
  search: "read",
  edit: "write",
  delete: "write",
  move: "write",
};

function mcpToolOf(use: ToolCallUpdate): { server: string; tool: string } | null {
  const gemini = (use._meta?.["gemini-cli"] as { mcp?: { server_name: string; tool_name: string } } | undefined)?.mcp;
  if (gemini) return { server: gemini.server_name, tool: gemini.tool_name };
  // Codex says `execute` and names the server in its input, which for a real command holds `command`.
  const { server, tool, command } = inputOf(use);
  const named = use.kind === "execute" && command === undefined;
  return named && typeof server === "string" && typeof tool === "string" ? { server, tool } : null;
}

function nameOf(use: ToolCallUpdate): string {
  const mcp = mcpToolOf(use);
  if (mcp) return `mcp__${mcp.server}__${mcp.tool}`;
  if (use.kind === "fetch") return use.name ?? "WebFetch";
  return use.name ?? /^[\w.-]+$/.exec(use.title ?? "")?.[0] ?? "outside_tool";
}

function inputOf({ rawInput }: ToolCallUpdate): JsonObject {
  return typeof rawInput === "object" && rawInput !== null ? (rawInput as JsonObject) : {};
}

export function pathsOf({ locations, content }: ToolCallUpdate): string[] {
  const changed = (content ?? []).flatMap((part) => (part.type === "diff" ? part.path : []));
  return [...new Set([...(locations ?? []).map(({ path }) => path), ...changed])];
}

function commandOf(command: Json | undefined): string | undefined {
  if (!Array.isArray(command)) return typeof command === "string" ? command : undefined;
  return command.map((word) => shellWord(String(word))).join(" ");
}
