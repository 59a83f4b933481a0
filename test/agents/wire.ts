// One reply in each of the four model protocols, as the events of its stream.

/** `namespace` and `custom` exist only in OpenAI's Responses, where a custom tool takes text in place of JSON. */
export interface Call {
  name: string;
  args: unknown;
  namespace?: string;
  custom?: boolean;
}

type Wire = (id: string, reply: string | Call) => Record<string, unknown>[];

const [INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS] = [900, 200, 100];
const TOTAL = INPUT_TOKENS + OUTPUT_TOKENS;

const anthropic: Wire = (id, reply) => {
  const usage = { input_tokens: INPUT_TOKENS - CACHED_TOKENS, cache_read_input_tokens: CACHED_TOKENS };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "claude-sonnet-4-5", content: [] };
  const [content_block, delta, stop_reason] =
    typeof reply === "string"
      ? [{ type: "text", text: "" }, { type: "text_delta", text: reply }, "end_turn"]
      : [
          { type: "tool_use", id, name: reply.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(reply.args) },
          "tool_use",
        ];
  return [
    { type: "message_start", message: { ...message, usage: { ...usage, output_tokens: 0 } } },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage: { ...usage, output_tokens: OUTPUT_TOKENS } },
    { type: "message_stop" },
  ];
};

const responses: Wire = (id, reply) => {
  const usage = {
    input_tokens: INPUT_TOKENS,
    input_tokens_details: { cached_tokens: CACHED_TOKENS },
    output_tokens: OUTPUT_TOKENS,
    total_tokens: TOTAL,
  };
  const around = (...events: Record<string, unknown>[]) => [
    { type: "response.created", response: { id } },
    ...events,
    { type: "response.completed", response: { id, usage } },
  ];
  if (typeof reply === "string") {
    const item = { type: "message", id: `msg_${id}`, role: "assistant", content: [] };
    return around(
      { type: "response.output_item.added", item },
      { type: "response.output_text.delta", item_id: item.id, delta: reply },
      { type: "response.output_item.done", item: { ...item, content: [{ type: "output_text", text: reply }] } },
    );
  }
  const { name, namespace, args, custom } = reply;
  const kind = custom
    ? { type: "custom_tool_call", input: args }
    : { type: "function_call", arguments: JSON.stringify(args) };
  return around({ type: "response.output_item.done", item: { ...kind, call_id: id, name, namespace } });
};

const chat: Wire = (id, reply) => {
  const head = { id, object: "chat.completion.chunk", created: 1, model: "scripted" };
  const call = ({ name, args }: Call) => ({ index: 0, id, function: { name, arguments: JSON.stringify(args) } });
  const [delta, finish_reason] =
    typeof reply === "string" ? [{ content: reply }, "stop"] : [{ tool_calls: [call(reply)] }, "tool_calls"];
  const usage = {
    prompt_tokens: INPUT_TOKENS,
    prompt_tokens_details: { cached_tokens: CACHED_TOKENS },
    completion_tokens: OUTPUT_TOKENS,
    total_tokens: TOTAL,
  };
  return [
    { ...head, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { ...head, choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
};

const google: Wire = (id, reply) => {
  const part =
    typeof reply === "string" ? { text: reply } : { functionCall: { id, name: reply.name, args: reply.args } };
  const usageMetadata = {
    promptTokenCount: INPUT_TOKENS,
    cachedContentTokenCount: CACHED_TOKENS,
    candidatesTokenCount: OUTPUT_TOKENS,
    totalTokenCount: TOTAL,
  };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
};

/** By the end of the request's path. */
export const WIRES: Record<string, Wire> = {
  "/messages": anthropic,
  "/responses": responses,
  "/chat/completions": chat,
  ":streamGenerateContent": google,
};
