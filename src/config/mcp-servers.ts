import { join, relative } from "node:path";
import { z } from "zod";
import type { McpServer } from "../types/profile.js";
import { toDocument, validate } from "./document.js";
import { readText } from "./files.js";
import { grantForFile, type Loading, tolerate } from "./loading.js";

/** YAML reads `PORT: 8080` as a number; a process gets it as text. */
export const wordSchema = z.preprocess(
  (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
  z.string(),
);
export const variablesSchema = z.record(z.string(), wordSchema);

/** A server as Claude Code or Codex writes it; `undefined` if it is switched off. */
export const mcpServerSchema = z
  .object({
    type: z.enum(["stdio", "http", "streamable-http"], 'expected "stdio" or "http".'),
    command: z.string(),
    args: z.array(wordSchema),
    env: variablesSchema,
    url: z.string(),
    headers: variablesSchema,
    enabled: z.boolean(),
    disabled: z.boolean(),
    env_vars: z.array(z.string()),
    http_headers: variablesSchema,
    env_http_headers: variablesSchema,
    bearer_token_env_var: z.string(),
  })
  .partial()
  .refine((server) => Boolean(server.command) !== Boolean(server.url), "give either a command or a url.")
  .transform((server): McpServer | undefined => {
    if (server.enabled === false || server.disabled) return undefined;
    if (server.command) {
      const passed = Object.fromEntries((server.env_vars ?? []).map((name) => [name, `\${${name}:-}`]));
      return { type: "stdio", command: server.command, args: server.args ?? [], env: { ...passed, ...server.env } };
    }
    const passed = Object.entries(server.env_http_headers ?? {}).map(([header, name]) => [header, `\${${name}}`]);
    if (server.bearer_token_env_var) passed.push(["Authorization", `Bearer \${${server.bearer_token_env_var}}`]);
    const headers = { ...server.http_headers, ...Object.fromEntries(passed), ...server.headers };
    return { type: "http", url: server.url ?? "", headers };
  });

const fileSchema = z.object({ mcpServers: z.record(z.string(), z.unknown()) });

/** `cwd` leads from the workspace up to the folder of the server's file, if that is another. */
export type ProjectServer = McpServer & { cwd?: string };

/** The trusted servers of each `.mcp.json` from the root down. For one name, the nearest wins. */
export function loadMcpServers(loading: Loading): Record<string, ProjectServer> {
  return Object.fromEntries(loading.folders.flatMap((folder) => serversIn(folder, loading)));
}

/** A broken entry costs only that server. */
function serversIn(folder: string, loading: Loading): [string, ProjectServer][] {
  const path = join(folder, ".mcp.json");
  const isGranted = grantForFile(loading, folder, path);
  const cwd = relative(loading.dir, folder);
  const servers: [string, ProjectServer][] = [];
  tolerate(loading, () => {
    const text = readText(path, loading.settings.limits.fileBytes);
    if (!text?.trim()) return;
    const document = toDocument(text, path);
    for (const name of Object.keys(validate(document, fileSchema, "bad_mcp_file").mcpServers)) {
      tolerate(loading, () => {
        const one = z.object({ mcpServers: z.object({ [name]: mcpServerSchema }) });
        const server = validate(document, one, "bad_mcp_file").mcpServers[name];
        if (server && isGranted(`mcpServers.${name}`, server)) servers.push([name, { ...server, ...(cwd && { cwd }) }]);
      });
    }
  });
  return servers;
}
