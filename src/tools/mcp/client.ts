import type { Environment } from "../../types/json.js";
import type { ProcessLog } from "../../types/process.js";
import type { McpServer } from "../../types/profile.js";
import { messageOf } from "../../types/refusal.js";
import type { Tool } from "../tool.js";
import type { Session } from "./client-session.js";
import { toolsOf } from "./client-tools.js";

/** Long enough for `npx` to fetch a server. */
const START_MS = 30_000;

interface McpOptions {
  servers: Record<string, McpServer>;
  dir: string;
  env: Environment;
  processes: ProcessLog;
  signal: AbortSignal;
  startMs?: number;
}

interface McpConnection {
  tools: Tool[];
  /** One for each server that could not be reached. */
  notices: string[];
  close(): Promise<void>;
}

/** Connects to all servers at once. One that fails costs the member only its tools. */
export async function connectMcp({ servers, startMs = START_MS, ...surroundings }: McpOptions): Promise<McpConnection> {
  const { signal } = surroundings;
  signal.throwIfAborted();
  const outcomes = await Promise.all(
    Object.entries(servers).map(async ([name, server]): Promise<[string, Session] | string> => {
      const { openSession } = await import("./client-session.js");
      try {
        return [name, await openSession(server, { ...surroundings, startMs })];
      } catch (error) {
        return `The MCP server "${name}" could not be reached, so its tools are missing. ${messageOf(error)}`;
      }
    }),
  );
  const sessions = outcomes.filter((outcome) => typeof outcome !== "string");
  const close = async (): Promise<void> => {
    await Promise.all(sessions.map(([, session]) => session.close()));
  };
  if (signal.aborted) {
    await close();
    throw signal.reason;
  }
  return { tools: toolsOf(sessions), notices: outcomes.filter((outcome) => typeof outcome === "string"), close };
}
