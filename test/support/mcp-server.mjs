// A real MCP server for tests. Run this file for stdio, or call `startHttpMcp` for HTTP on loopback.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const FILE = fileURLToPath(import.meta.url);
/** A PNG, which the server calls a JPEG. */
export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const say = (text) => ({ content: [{ type: "text", text }] });

/** `extras` are the names of further tools, each of which answers with its name. */
function build(extras = []) {
  const server = new McpServer({ name: "test", version: "1" });
  const add = (name, shape, run, readOnlyHint = false) =>
    server.registerTool(
      name,
      { description: `Does ${name}.`, inputSchema: z.object(shape), annotations: { readOnlyHint } },
      run,
    );

  add(
    "echo",
    { text: z.string(), times: z.number().optional() },
    ({ text, times = 1 }) => say(text.repeat(times)),
    true,
  );
  add("save", { path: z.string(), text: z.string() }, ({ path, text }) => {
    writeFileSync(path, text);
    return say("Saved.");
  });
  add("refuse", {}, () => ({ ...say("Not today."), isError: true }));
  add("hang", {}, () => new Promise(() => {}));
  add("picture", {}, () => ({
    content: [PIXEL, "AAAA"].map((data) => ({ type: "image", data, mimeType: "image/jpeg" })),
    structuredContent: { width: 1 },
  }));
  for (const name of extras) add(name, {}, () => say(name));
  return { server, add };
}

/** The entry for `mcpServers`. Over stdio there are two more tools: `surroundings` and `crash`. */
export function stdioMcp({ env = {}, extras = /** @type {string[]} */ ([]) } = {}) {
  return { type: /** @type {const} */ ("stdio"), command: process.execPath, args: [FILE, ...extras], env };
}

export async function startHttpMcp() {
  const handler = createMcpHandler(() => build().server);
  const headers = [];
  const http = createServer(async (incoming, outgoing) => {
    headers.push(incoming.headers);
    const body = incoming.method === "POST" ? Readable.toWeb(incoming) : undefined;
    const request = new Request(url, { method: incoming.method, headers: incoming.headers, body, duplex: "half" });
    try {
      const response = await handler.fetch(request);
      outgoing.writeHead(response.status, Object.fromEntries(response.headers));
      await pipeline(response.body ?? [], outgoing);
    } catch {
      outgoing.destroy();
    }
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${http.address().port}/mcp`;
  return {
    url,
    /** Those of every request so far. */
    headers,
    async close() {
      http.close();
      http.closeAllConnections();
      await handler.close();
    },
  };
}

if (process.argv[1] === FILE) {
  serveStdio(() => {
    const { server, add } = build(process.argv.slice(2));
    add("surroundings", {}, () => say(JSON.stringify({ cwd: process.cwd(), env: process.env })), true);
    add("crash", {}, () => {
      process.stderr.write("Out of cheese.\n");
      process.exit(1);
    });
    return server;
  });
}
