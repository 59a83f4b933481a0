import { Server, type Tool } from "@modelcontextprotocol/server";
import type { JsonObject } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import type { Image, ToolResult } from "../../types/transcript.js";
import type { ToolSpec } from "../tool.js";

/** `signal` is aborted when the client stops waiting for the result. `progress` tells it that a long call is alive. */
export type CallTool = (
  name: string,
  args: JsonObject,
  signal: AbortSignal,
  progress: (message: string) => void,
) => Promise<ToolResult & { images?: Image[] }>;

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
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal, notify, _meta } }) => {
    const progressToken = _meta?.progressToken;
    let reports = 0;
    const progress = (message: string): void => {
      if (progressToken === undefined) return;
      const report = { progressToken, progress: ++reports, message };
      notify({ method: "notifications/progress", params: report }).catch(() => {});
    };
    const args = (params.arguments ?? {}) as JsonObject;
    const {
      text,
      isError,
      images = [],
    } = await call(params.name, args, signal, progress).catch((error) => ({
      text: messageOf(error),
      isError: true,
      images: [],
    }));
    const shown = images.map(({ mediaType, data }) => ({ type: "image" as const, mimeType: mediaType, data }));
    return { content: [{ type: "text", text }, ...shown], isError };
  });
  return server;
}
