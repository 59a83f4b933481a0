// Scripted models. A script gets the member's name and how many requests it has made before, and gives its reply.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { RESULT } from "./shapes.mjs";

export const COMPLETE = { name: "complete", args: { summary: RESULT } };

function counting(script) {
  const counts = new Map();
  return (headers) => {
    const key = `${headers["x-muster-job"]} ${headers["x-muster-member"]}`;
    const index = counts.get(key) ?? 0;
    counts.set(key, index + 1);
    return script(headers["x-muster-member"], index);
  };
}

/** An AI SDK language model. */
export function modelObject(script) {
  const answer = counting(script);
  let calls = 0;
  return {
    specificationVersion: "v3",
    provider: "script",
    modelId: "script",
    supportedUrls: {},
    async doStream({ headers }) {
      const { name, args } = await answer(headers);
      const usage = { inputTokens: { total: 900 }, outputTokens: { total: 100 } };
      const stream = ReadableStream.from([
        { type: "tool-call", toolCallId: `call${calls++}`, toolName: name, input: JSON.stringify(args) },
        { type: "finish", finishReason: { unified: "tool-calls" }, usage },
      ]);
      return { stream };
    },
  };
}

/** Streams a call, or text, in OpenAI's chat protocol. */
export function sendReply(response, reply, id) {
  const call = { name: reply.name, arguments: JSON.stringify(reply.args) };
  const [delta, finish_reason] = reply.name
    ? [{ tool_calls: [{ index: 0, id, type: "function", function: call }] }, "tool_calls"]
    : [{ content: reply }, "stop"];
  const chunk = { choices: [{ delta, finish_reason }], usage: { prompt_tokens: 900, completion_tokens: 100 } };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
}

/** A server of that protocol, and the settings that point at it. */
export async function modelServer(script) {
  const answer = counting(script);
  let calls = 0;
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    await json(request);
    const reply = request.headers["x-muster-purpose"] === "compaction" ? RESULT : await answer(request.headers);
    sendReply(response, reply, `call${calls++}`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  return { model: "script/script", providers: { script: { api: "openai-chat", baseUrl } } };
}
