import { EventEmitter, on, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

function replyOn(response: ServerResponse) {
  const delta = (fields: object, finish_reason: string | null = null) => {
    const chunk = { id: "chat", model: "scripted", choices: [{ index: 0, delta: fields, finish_reason }] };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  response.setHeader("content-type", "text/event-stream");
  return {
    say: (content: string) => delta({ content }),
    think: (reasoning_content: string) => delta({ reasoning_content }),
    /** Stops without ending the reply, which is then tried again. */
    drop: () => response.end(),
    end(call?: { name: string; args: object | string }) {
      const called = call && { name: call.name, arguments: JSON.stringify(call.args) };
      if (called) delta({ tool_calls: [{ index: 0, id: "call", type: "function", function: called }] });
      delta({}, call ? "tool_calls" : "stop");
      response.end("data: [DONE]\n\n");
    },
  };
}

/** A model whose replies the test writes piece by piece. `next` waits for a request, and gives its reply. */
export async function pacedModel() {
  const arrivals = new EventEmitter();
  const requests = on(arrivals, "request");
  const server = createServer((request, response) => {
    if (request.url !== "/v1/chat/completions") response.writeHead(404).end();
    else request.resume().on("end", () => arrivals.emit("request", response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    settings: { providers: { local: { api: "openai-chat", baseUrl } } },
    next: async () => replyOn((await requests.next()).value[0]),
  };
}
