import {
  argumentsOf,
  type Block,
  type Body,
  checkPairs,
  checkTool,
  demand,
  type Rules,
  sign,
  THOUGHT,
} from "./rules.js";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";

export function checkClaudeTool(name: string, schema: Body) {
  checkTool(name, schema);
  for (const key of Object.keys(schema.properties ?? {})) {
    demand(/^[\w.-]{1,64}$/.test(key), "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'");
  }
}

export function checkMarks(blocks: Block[]) {
  const { length } = blocks.filter(({ marked }) => marked);
  demand(length <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${length}.`);
}

export const UNBOUND = "Invalid `signature` in `thinking` block: it is bound to a different conversation.";

export const anthropic: Rules = {
  provider: "anthropic",
  model: "claude-sonnet-5-5",
  path: /\/messages$/,
  keyHeader: "x-api-key",
  cache: "lookback",
  types: `import type { MessageCreateParamsStreaming as Request } from "@anthropic-ai/sdk/resources/beta/messages/messages";`,

  read({ thinking, max_tokens, tools = [], system = [], messages }, { model, headers, dropped }) {
    demand(max_tokens > 0, "max_tokens: Field required");
    demand(!thinking || thinking.type, "thinking.type: Field required");
    demand(thinking?.type !== "enabled", "thinking.type.enabled is not supported for this model.");
    const binding = thinking?.block_binding;
    demand(
      !binding || headers["anthropic-beta"]?.includes(BINDING_BETA),
      "thinking.block_binding: Extra inputs are not permitted",
    );
    for (const { name, input_schema } of tools) checkClaudeTool(name, input_schema);
    demand(messages.at(-1)?.role === "user", "The conversation must end with a user message.");

    const parts = [{ role: "system", content: system }, ...messages].flatMap(({ role, content }) =>
      (typeof content === "string" ? [{ type: "text", text: content }] : content).map((part: Body) => ({
        role,
        ...part,
      })),
    );
    checkPairs(parts.map((part) => ({ calls: part.type === "tool_use" ? [part.id] : [], answers: part.tool_use_id })));

    const blocks: Block[] = [{ value: tools }];
    for (const { cache_control, ...part } of parts) {
      demand(part.type !== "text" || /\S/.test(part.text), "text content blocks must contain non-whitespace text");
      demand(part.type !== "tool_use" || /^[\w-]+$/.test(part.id), "tool_use.id: String should match pattern");
      if (part.type === "thinking" && (part.signature !== sign(model, blocks) || part.thinking !== THOUGHT)) {
        demand(binding?.prefix_mismatch_behavior === "drop_block", UNBOUND);
        dropped();
      } else blocks.push({ value: part, marked: Boolean(cache_control) });
    }
    checkMarks(blocks);
    return blocks;
  },

  stream({ serial, text, calls, signature, tokens }) {
    const blocks = [
      [
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking: THOUGHT },
        { type: "signature_delta", signature },
      ],
      ...(text
        ? [
            [
              { type: "text", text: "" },
              { type: "text_delta", text },
            ],
          ]
        : []),
      ...calls.map((call, index) => [
        { type: "tool_use", id: `toolu_${serial}_${index}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: argumentsOf(call) },
      ]),
    ];
    const usage = {
      input_tokens: tokens.input - tokens.read - tokens.written,
      cache_read_input_tokens: tokens.read,
      cache_creation_input_tokens: tokens.written,
    };
    return [
      { type: "message_start", message: { id: `msg_${serial}`, role: "assistant", usage } },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" },
        usage: { output_tokens: tokens.output },
      },
      { type: "message_stop" },
    ];
  },

  error: ({ message }) => ({ type: "error", error: { type: "invalid_request_error", message } }),
};
