import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const APIS = ["anthropic", "google", "openai-chat", "openai-responses"] as const;
export type Api = (typeof APIS)[number];

/** One reply. Each protocol counts it as 1,000 tokens in, 600 of them cached, and 50 out. */
interface Said {
  /** Signed reasoning comes first. */
  thinks?: boolean;
  text?: string;
  call?: { name: string; args: object };
  /** It ends at the output limit. */
  long?: boolean;
}

export const eventsOf: Record<Api, (said: Said) => object[]> = {
  anthropic({ thinks, text, call, long }) {
    const blocks = [
      thinks && [
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: "THOUGHT" },
        { type: "signature_delta", signature: "SIGNED" },
      ],
      text && [
        { type: "text", text: "" },
        { type: "text_delta", text },
      ],
      call && [
        { type: "tool_use", id: "same", name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
      ],
    ].filter((block) => Array.isArray(block));
    const usage = { input_tokens: 300, cache_read_input_tokens: 600, cache_creation_input_tokens: 100 };
    return [
      { type: "message_start", message: { id: "m", role: "assistant", usage } },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: long ? "max_tokens" : call ? "tool_use" : "end_turn" },
        usage: { output_tokens: 50 },
      },
      { type: "message_stop" },
    ];
  },

  google({ thinks, text, call, long }) {
    const parts = [
      thinks && { text: "THOUGHT", thought: true },
      text && { text },
      call && { functionCall: { id: "same", ...call }, thoughtSignature: thinks ? "SIGNED" : undefined },
    ].filter(Boolean);
    const usageMetadata = { promptTokenCount: 1000, cachedContentTokenCount: 600, candidatesTokenCount: 50 };
    return [
      ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
      {
        candidates: [{ content: { role: "model", parts: [] }, finishReason: long ? "MAX_TOKENS" : "STOP" }],
        usageMetadata,
      },
    ];
  },

  "openai-chat"({ thinks, text, call, long }) {
    const extra_content = thinks ? { google: { thought_signature: "SIGNED" } } : undefined;
    const deltas = [
      thinks && { reasoning_content: "THOUGHT" },
      text && { content: text },
      call && {
        tool_calls: [
          { index: 0, id: "same", function: { name: call.name, arguments: JSON.stringify(call.args) }, extra_content },
        ],
      },
    ].filter(Boolean);
    const usage = { prompt_tokens: 1000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 600 } };
    return [
      ...deltas.map((delta) => ({ choices: [{ delta }] })),
      { choices: [{ delta: {}, finish_reason: long ? "length" : call ? "tool_calls" : "stop" }], usage },
    ];
  },

  "openai-responses"({ thinks, text, call, long }) {
    const item = (output_index: number, item: object, ...between: object[]) => [
      { type: "response.output_item.added", output_index, item },
      ...between.map((event) => ({ output_index, ...event })),
      { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } },
    ];
    const thought = {
      type: "response.reasoning_summary_text.delta",
      item_id: "rs",
      summary_index: 0,
      delta: "THOUGHT",
    };
    const usage = { input_tokens: 1000, output_tokens: 50, input_tokens_details: { cached_tokens: 600 } };
    return [
      { type: "response.created", response: { id: "r", created_at: 1, model: "m" } },
      ...(thinks ? item(0, { type: "reasoning", id: "rs", encrypted_content: "SIGNED" }, thought) : []),
      ...(text
        ? item(1, { type: "message", id: "msg" }, { type: "response.output_text.delta", item_id: "msg", delta: text })
        : []),
      ...(call
        ? item(2, {
            type: "function_call",
            id: "fc",
            call_id: "same",
            name: call.name,
            arguments: JSON.stringify(call.args),
          })
        : []),
      long
        ? { type: "response.incomplete", response: { usage, incomplete_details: { reason: "max_output_tokens" } } }
        : { type: "response.completed", response: { usage } },
    ];
  },
};

/** Events to stream, or a function that answers by itself. */
export type WireReply = object[] | ((response: ServerResponse) => void);

export function sse(events: object[]) {
  return events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
}

export function refusal(status: number, error: object, headers = {}): WireReply {
  return (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify({ error }));
}

/** Gives each request the next of `replies`, and then the last for ever. It closes with the test. */
export async function startWire(...replies: WireReply[]) {
  // biome-ignore lint/suspicious/noExplicitAny: four protocols share this record.
  const requests: { url?: string; headers: IncomingHttpHeaders; body: any }[] = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const count = requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    const reply = replies[Math.min(count, replies.length) - 1] ?? [];
    response.setHeader("content-type", "text/event-stream");
    if (Array.isArray(reply)) response.end(sse(reply));
    else reply(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, requests, close };
}
