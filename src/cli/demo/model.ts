import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Move } from "./script.js";

export interface Request {
  member: string;
  /** How many replies the member's transcript holds already. */
  step: number;
}

export interface ScriptedModel {
  url: string;
  requests: Request[];
  close(): void;
}

/** Words come one by one, this many in the time that it takes to think. */
const WORDS_PER_PACE = 15;

const OFF_SCRIPT: Move = {
  tool: "fail",
  args: { reason: "The demo's model is a script, and has no answer to this." },
};

/** Says what comes next. `prompt` is the whole request. */
export type Script = (request: Request, prompt: string) => Move | undefined;

/** Serves a script over OpenAI's chat protocol, on loopback. It takes `paceMs` to think. */
export async function startModel(paceMs: number, script: Script): Promise<ScriptedModel> {
  const requests: Request[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    const messages: { role: string }[] = JSON.parse(body).messages;
    const member = String(request.headers["x-muster-member"]);
    const step = messages.filter(({ role }) => role === "assistant").length;
    const id = requests.push({ member, step });
    const move = script({ member, step }, body) ?? OFF_SCRIPT;
    await sleep(paceMs, undefined, { ref: false });
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const chunk of chunksOf(move, id, body.length)) {
      response.write(`data: ${JSON.stringify({ id: `reply_${id}`, ...chunk })}\n\n`);
      await sleep(paceMs / WORDS_PER_PACE, undefined, { ref: false });
    }
    response.end("data: [DONE]\n\n");
  }

  const server = createServer((request, response) => answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function chunksOf(move: Move, id: number, requestChars: number): object[] {
  const call = typeof move === "string" ? undefined : { name: move.tool, arguments: JSON.stringify(move.args) };
  const deltas = call
    ? [{ tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: call }] }]
    : `${move}`.split(/(?= )/).map((content) => ({ content }));
  // There is no tokenizer here: four characters count as a token.
  const usage = {
    prompt_tokens: Math.ceil(requestChars / 4),
    completion_tokens: Math.ceil(JSON.stringify(move).length / 4),
  };
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage },
  ];
}
