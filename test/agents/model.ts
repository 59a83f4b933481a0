import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type Call, WIRES } from "./wire.js";

export interface ModelRequest {
  /** The first part of the path, which tells the agents apart. A reviewer's has `.review` added. */
  from: string;
  /** Which line of the script answers it. */
  step: number;
  url: string;
  body: string;
}

type Reply = string | Call | { status: number; message: string };
export type Line = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/**
 * A model that speaks all four protocols. Each reply bears its line's number, and a request gets the line after the
 * last one in its conversation: so an agent that lost its session starts over, and a request for a title takes no line.
 */
export async function startModel(scripts: Record<string, Line[]>) {
  const requests: ModelRequest[] = [];
  let replies = 0;
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => "");
    const url = incoming.url ?? "";
    const path = url.split("?")[0] ?? "";
    const wire = Object.entries(WIRES).find(([ending]) => path.endsWith(ending))?.[1];
    if (!wire || !body) return response.writeHead(404).end();

    const from = `${path.split("/")[1]}${body.includes("Review the delivery of the task") ? ".review" : ""}`;
    const step = Math.max(-1, ...[...body.matchAll(/line_(\d+)_/g)].map((match) => Number(match[1]))) + 1;
    let reply: Line = "A title";
    if (isWork(body)) {
      const request = { from, step, url, body };
      requests.push(request);
      reply = scripts[from]?.[step] ?? "That is all.";
      if (typeof reply === "function") reply = await reply(request);
    }

    if (typeof reply === "object" && "status" in reply) {
      const error = { type: "invalid_request_error", code: reply.status, message: reply.message };
      response.writeHead(reply.status, { "content-type": "application/json" });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    replies += 1;
    const id = `line_${step}_${replies}`;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of wire(id, typeof reply === "string" && isWork(body) ? `${reply} (${id})` : reply)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end(path.endsWith("/completions") ? "data: [DONE]\n\n" : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    of: (from: string) => requests.filter((request) => request.from === from),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** Codex's requests for a title carry tools, but also ask for a fixed format. */
function isWork(body: string) {
  const request = JSON.parse(body);
  return !request.text?.format && /"(tools|additional_tools)"/.test(body) && request.tools?.length !== 0;
}
