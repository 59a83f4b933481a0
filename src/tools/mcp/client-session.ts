import { join } from "node:path";
import {
  type CallToolResult,
  Client,
  type Tool as RemoteTool,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { expandVariables } from "../../config/environment.js";
import type { ProjectServer } from "../../config/mcp-servers.js";
import type { Environment } from "../../types/json.js";
import type { ProcessLog } from "../../types/process.js";
import type { McpServer } from "../../types/profile.js";
import { messageOf } from "../../types/refusal.js";
import { startProcess } from "../../workspace/process.js";
import { PipeTransport } from "./client-transport.js";

export interface Surroundings {
  dir: string;
  env: Environment;
  processes: ProcessLog;
  signal: AbortSignal;
  /** How long a server has to start and list its tools. */
  startMs: number;
}

export interface Session {
  tools: RemoteTool[];
  call(
    name: string,
    args: Record<string, unknown>,
    limits: { signal: AbortSignal; timeout: number },
  ): Promise<CallToolResult>;
  close(): Promise<void>;
}

/** All that a server gets of Muster's environment, unless its own `env` asks for more. */
const INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TMPDIR", "TZ"];
/** A server that never answers the goodbye must not hold up the end of a run. */
const GOODBYE_MS = 1000;
/** A shorter value is no secret, and hiding it would garble the message. */
const SECRET_CHARS = 8;

/** Connects to one server. If that fails, nothing of it is left running. */
export async function openSession(server: McpServer, surroundings: Surroundings): Promise<Session> {
  const { env, signal, startMs } = surroundings;
  // Some older servers exit at any request before `initialize`, so only those on HTTP are asked for the newer protocol.
  const mode = server.type === "http" ? "auto" : "legacy";
  const client = new Client({ name: "muster", version: "1" }, { logger: {}, versionNegotiation: { mode } });
  let transport: PipeTransport | StreamableHTTPClientTransport | undefined;
  let timer: NodeJS.Timeout | undefined;

  function explained(error: unknown): Error {
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
    const stderr = transport instanceof PipeTransport ? transport.stderr.trim() : "";
    const text = messageOf(error) + cause + (stderr && `. Its last output: ${stderr}`);
    return new Error(withoutValues(text, server, env).slice(0, 2000));
  }

  async function close(): Promise<void> {
    if (transport instanceof StreamableHTTPClientTransport) {
      const giveUp = setTimeout(() => transport?.close(), GOODBYE_MS);
      await transport.terminateSession().catch(() => {});
      clearTimeout(giveUp);
    }
    await transport?.close();
  }

  async function listTools(over: PipeTransport | StreamableHTTPClientTransport): Promise<RemoteTool[]> {
    await client.connect(over, { signal });
    return (await client.listTools(undefined, { signal })).tools;
  }

  try {
    transport = await transportTo(server, surroundings);
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`It did not answer within ${startMs / 1000} seconds`)), startMs);
    });
    return {
      tools: await Promise.race([listTools(transport), late]),
      call: (name, args, limits) =>
        client.callTool({ name, arguments: args }, limits).catch((error) => {
          limits.signal.throwIfAborted();
          throw explained(error);
        }),
      close,
    };
  } catch (error) {
    await close();
    throw explained(error);
  } finally {
    clearTimeout(timer);
  }
}

async function transportTo(
  server: ProjectServer,
  { dir, env, processes }: Surroundings,
): Promise<PipeTransport | StreamableHTTPClientTransport> {
  const expand = (text: string): string => expandVariables(text, env);
  const expandValues = (record: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, expand(value)]));

  if (server.type === "http") {
    const requestInit = { headers: expandValues(server.headers) };
    return new StreamableHTTPClientTransport(new URL(expand(server.url)), { requestInit });
  }
  const started = await startProcess({
    program: expand(server.command),
    args: server.args.map(expand),
    cwd: join(dir, server.cwd ?? "."),
    env: { ...Object.fromEntries(INHERITED.map((name) => [name, env[name]])), ...expandValues(server.env) },
    processes,
  });
  return new PipeTransport(started);
}

/** Puts each `${VAR}` of the server's definition back in place of its value, since messages are stored. */
function withoutValues(text: string, server: McpServer, env: Environment): string {
  let safe = text;
  for (const [, name = ""] of JSON.stringify(server).matchAll(/\$\{(\w+)/g)) {
    const value = env[name];
    if (value && value.length >= SECRET_CHARS) safe = safe.replaceAll(value, () => `\${${name}}`);
  }
  return safe;
}
