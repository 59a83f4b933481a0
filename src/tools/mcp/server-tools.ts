import { Server, type Tool } from "@modelcontextprotocol/server";
import type { JsonObject } from "../../nouns/json.js";
import { messageOf } from "../../nouns/refusal.js";
import type { ToolResult } from "../../nouns/transcript.js";
import type { ToolSpec } from "../tool.js";

/** `signal` is aborted when the client stops waiting for the result. */
export type CallTool = (name: string, args: JsonObject, signal: AbortSignal) => Promise<ToolResult>;

/** An MCP server for any transport. Arguments are not validated here, so that `call` words every refusal. */
export function toolServer(name: string, tools: readonly ToolSpec[], call: CallTool, instructions?: string): Server {
  const server = new Server({ name, version: "1" }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler("tools/list", () => ({
    tools: tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: { ...tool.inputSchema, type: "object" } as Tool["inputSchema"],
      // Claude Code would otherwise hide the tool behind a search.
      _meta: { "anthropic/alwaysLoad": true },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const { text, isError } = await call(
      params.name,
      (params.arguments ?? {}) as JsonObject,
      context.mcpReq.signal,
    ).catch((error) => ({ text: messageOf(error), isError: true }));
    return { content: [{ type: "text", text }], isError };
  });
  return server;
}
