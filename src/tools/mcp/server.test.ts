import { request } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { serveTools, type ToolEndpoint } from "./server.js";

const echo = { name: "echo", description: "Repeats.", inputSchema: { type: "object", required: ["text"] } };

async function serve() {
  const endpoint = await serveTools("team", [echo], async (name, args) => {
    if (!args.text) throw new Error(`${name} needs text.`);
    return { text: String(args.text), isError: false };
  });
  onTestFinished(() => endpoint.close());
  return endpoint;
}

function statusOf({ url, authorization }: ToolEndpoint, more: Record<string, string>) {
  const accept = "application/json, text/event-stream";
  const headers = { authorization, accept, "content-type": "application/json", ...more };
  return new Promise((resolve, reject) =>
    request(url, { method: "POST", headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" })),
  );
}

test("a client lists and calls the tools, and an error is a result", async () => {
  const { url, authorization } = await serve();
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization } } }),
  );
  onTestFinished(() => client.close());

  expect((await client.listTools()).tools).toMatchObject([echo]);
  expect(await client.callTool({ name: "echo", arguments: { text: "前端" } })).toMatchObject({
    content: [{ type: "text", text: "前端" }],
    isError: false,
  });
  expect(await client.callTool({ name: "echo" })).toMatchObject({
    content: [{ type: "text", text: "echo needs text." }],
    isError: true,
  });
});

test("only its own token, from no web page and under a loopback name, gets in", async () => {
  const [endpoint, other] = [await serve(), await serve()];
  expect(await statusOf(endpoint, {})).toBe(200);
  expect(await statusOf(endpoint, { authorization: "" })).toBe(401);
  expect(await statusOf(endpoint, { authorization: other.authorization })).toBe(401);
  expect(await statusOf(endpoint, { origin: "http://localhost:3000" })).toBe(403);
  expect(await statusOf(endpoint, { origin: "null" })).toBe(403);
  expect(await statusOf(endpoint, { host: "rebound.example" })).toBe(403);
});
