import {
  argumentsOf,
  type Block,
  type Body,
  checkPairs,
  checkTool,
  demand,
  isSignedBy,
  type Rules,
  schemasIn,
  THOUGHT,
} from "./rules.js";

export function checkOpenAiTool(name: string, schema: Body) {
  checkTool(name, schema);
  demand(schema.properties, `Invalid schema for function '${name}': object schema missing properties.`);
  for (const { type, items } of schemasIn(schema)) {
    demand(
      ![type].flat().includes("array") || items,
      `Invalid schema for function '${name}': array schema missing items.`,
    );
  }
}

/** A message of either of OpenAI's protocols. Text reads the same as a string and as a list of one part. */
export function blockOf({ content, output, ...rest }: Body, mark: string): Block {
  const said = content ?? output ?? [];
  const parts: Body[] = typeof said === "string" ? [{ text: said }] : said;
  const value = { ...rest, said: parts.map(({ [mark]: _, ...part }) => part.text ?? part) };
  return { value, marked: parts.some((part) => part[mark]) };
}

export const openAiError: Rules["error"] = ({ message }) => ({
  error: { message, type: "invalid_request_error", param: null, code: null },
});

export const responses: Rules = {
  provider: "openai",
  model: "gpt-6.1-sol",
  path: /\/responses$/,
  keyHeader: "authorization",
  cache: "breakpoints",
  types: `import type { ResponseCreateParamsStreaming as Request } from "openai/resources/responses/responses";`,

  read({ tools = [], input, store, reasoning }, { model }) {
    demand(
      !["none", "minimal"].includes(reasoning?.effort),
      `'${reasoning?.effort}' is not supported with this model.`,
    );
    for (const { name, parameters } of tools) checkOpenAiTool(name, parameters);
    checkPairs(
      input.map(({ type, call_id }: Body) => (type === "function_call" ? { calls: [call_id] } : { answers: call_id })),
    );
    for (const [index, { type, id, encrypted_content }] of input.entries()) {
      demand(store !== false || type !== "item_reference", `Item with id '${id}' not found.`, 404);
      if (type !== "reasoning") continue;
      demand(isSignedBy(model, encrypted_content), `The encrypted content for item ${id} could not be verified.`);
      const next = input[index + 1];
      demand(
        next?.type === "function_call" || next?.role === "assistant",
        `Item '${id}' of type 'reasoning' was provided without its required following item.`,
      );
    }
    return [{ value: tools }, ...input.map((item: Body) => blockOf(item, "prompt_cache_breakpoint"))];
  },

  stream({ serial, text, calls, signature, tokens }, { include = [] }) {
    const encrypted_content = include.includes("reasoning.encrypted_content") ? signature : undefined;
    const items: [Body, object?][] = [
      [
        { type: "reasoning", id: `rs_${serial}`, encrypted_content },
        { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: THOUGHT },
      ],
    ];
    if (text)
      items.push([
        { type: "message", id: `msg_${serial}` },
        { type: "response.output_text.delta", delta: text },
      ]);
    for (const [index, call] of calls.entries()) {
      const ids = { id: `fc_${serial}_${index}`, call_id: `call_${serial}_${index}` };
      items.push([{ type: "function_call", ...ids, name: call.name, arguments: argumentsOf(call) }]);
    }
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      input_tokens_details: { cached_tokens: tokens.read, cache_write_tokens: tokens.written },
    };
    return [
      { type: "response.created", response: { id: `resp_${serial}`, created_at: 1, model: "m" } },
      ...items.flatMap(([item, delta], output_index) => [
        { type: "response.output_item.added", output_index, item },
        ...(delta ? [{ ...delta, output_index, item_id: item.id }] : []),
        { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } },
      ]),
      { type: "response.completed", response: { usage } },
    ];
  },

  error: openAiError,
};
