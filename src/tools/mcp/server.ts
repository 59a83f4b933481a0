import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import {
  createMcpHandler,
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  originValidationResponse,
} from "@modelcontextprotocol/server";
import type { ToolSpec } from "../tool.js";
import { type CallTool, toolServer } from "./server-tools.js";

export interface ToolEndpoint {
  url: string;
  /** The value of the `Authorization` header. It is worth nothing once the endpoint has closed. */
  authorization: string;
  close(): Promise<void>;
}

/** Serves tools over MCP on a port of loopback, to whoever holds a token that is made for this endpoint alone. */
export async function serveTools(name: string, tools: readonly ToolSpec[], call: CallTool): Promise<ToolEndpoint> {
  const authorization = `Bearer ${randomBytes(32).toString("base64url")}`;
  // A stream carries keep-alives, without which HTTP clients give up on a long call.
  const handler = createMcpHandler(() => toolServer(name, tools, call), { responseMode: "sse" });
  const answer = (request: Request): Response | Promise<Response> =>
    hostHeaderValidationResponse(request, localhostAllowedHostnames()) ??
    // Only browsers send an Origin, and no page has any business here.
    originValidationResponse(request, []) ??
    (matches(request.headers.get("authorization") ?? "", authorization)
      ? handler.fetch(request)
      : new Response("This endpoint needs the token of its run.", { status: 401 }));

  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    authorization,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await Promise.all([closed, handler.close()]);
    },
  };
}

function matches(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
