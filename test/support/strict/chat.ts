import { checkClaudeTool, checkMarks, UNBOUND } from "./anthropic.js";
import { blockOf, checkOpenAiTool, openAiError } from "./responses.js";
import {
  type Answer,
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

const CHAT = {
  path: /\/chat\/completions$/,
  keyHeader: "authorization",
  types: `import type { ChatCompletionCreateParamsStreaming as Request } from "openai/resources/chat/completions";`,
  error: openAiError,
};

function readChat({ tools = [], messages }: Body, check: typeof checkTool, mark = ""): Block[] {
  for (const { function: tool } of tools) check(tool.name, tool.parameters);
  for (const { role, content } of messages) {
    for (const { type, text } of Array.isArray(content) ? content : []) {
      demand(type !== "text" || typeof text === "string", "Invalid type for 'text': expected a string.");
      demand(type !== "image_url" || role === "user", "Image URLs are only allowed for messages with role 'user'.");
    }
  }
  checkPairs(
    messages.map(({ tool_calls = [], tool_call_id }: Body) => ({
      calls: tool_calls.map(({ id }: Body) => id),
      answers: tool_call_id,
    })),
  );
  return [{ value: tools }, ...messages.map((message: Body) => blockOf(message, mark))];
}

interface Manner {
  thinking?: object;
  idOf?(serial: number, index: number): string;
  /** `false` if none was asked for. */
  usage: object | false;
}

function streamChat({ serial, text, calls, tokens }: Answer, { thinking, idOf, usage }: Manner): object[] {
  const deltas = [
    thinking,
    text && { content: text },
    ...calls.map((call, index) => {
      const id = idOf?.(serial, index) ?? `call_${serial}_${index}`;
      return {
        tool_calls: [{ index, id, type: "function", function: { name: call.name, arguments: argumentsOf(call) } }],
      };
    }),
  ];
  return [
    ...deltas.filter(Boolean).map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }] },
    ...(usage
      ? [{ choices: [], usage: { prompt_tokens: tokens.input, completion_tokens: tokens.output, ...usage } }]
      : []),
  ];
}

const cacheUsage = ({ tokens }: Answer) => ({
  prompt_tokens_details: { cached_tokens: tokens.read, cache_write_tokens: tokens.written },
});

export const openAiChat: Rules = {
  ...CHAT,
  provider: "openai",
  settings: { api: "openai-chat" },
  model: "gpt-5.6-sol",
  cache: "breakpoints",
  read(body) {
    demand(!("max_tokens" in body), "'max_tokens' is not supported with this model. Use 'max_completion_tokens'.");
    demand((body.tools?.length ?? 0) <= 128, "Invalid 'tools': array too long.");
    for (const { tool_call_id = "" } of body.messages)
      demand(tool_call_id.length <= 40, "Invalid id: string too long.");
    return readChat(body, checkOpenAiTool, "prompt_cache_breakpoint");
  },
  stream: (answer, body) => streamChat(answer, { usage: body.stream_options?.include_usage && cacheUsage(answer) }),
};

export const mistral: Rules = {
  ...CHAT,
  provider: "mistral",
  model: "mistral-medium-latest",
  cache: "prefix",
  // The SDK fills in `prefix` and `index` where they are left out.
  types: `import type { ChatCompletionStreamRequest$Outbound as Outbound } from "@mistralai/mistralai/models/components";
    type Request = Wire<Outbound, "prefix" | "index">;`,
  read(body) {
    const { messages } = body;
    for (const [index, { role, tool_calls = [], ...rest }] of messages.entries()) {
      const before = messages[index - 1]?.role;
      demand(role !== "user" || !["user", "tool"].includes(before), `Unexpected role 'user' after role '${before}'`);
      for (const key of Object.keys(rest)) {
        demand(["content", "tool_call_id", "name"].includes(key), `${key}: Extra inputs are not permitted`, 422);
      }
      for (const { id } of tool_calls) {
        demand(/^[a-z\d]{9}$/i.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
      }
    }
    demand(messages.at(-1).role !== "assistant", "Expected last role User or Tool but got assistant");
    return readChat(body, checkTool);
  },
  stream: (answer) =>
    streamChat(answer, {
      thinking: { content: [{ type: "thinking", thinking: [{ type: "text", text: THOUGHT }] }] },
      idOf: (serial, index) => `${serial}x${index}`.padStart(9, "M"),
      usage: { prompt_tokens_details: { cached_tokens: answer.tokens.read } },
    }),
  error: ({ message }) => ({ object: "error", message, type: "invalid_request_error", param: null, code: "3230" }),
};

export const deepSeek: Rules = {
  ...CHAT,
  provider: "deepseek",
  model: "deepseek-v4-pro",
  cache: "prefix",
  extensions: ["reasoning_content"],
  read(body) {
    for (const { tool_calls, reasoning_content, content } of body.messages) {
      demand(
        ![content].flat().some((part) => part?.type === "image_url"),
        "Failed to deserialize the JSON body into the target type: unknown variant `image_url`, expected `text`",
      );
      demand(
        !tool_calls || typeof reasoning_content === "string",
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
      );
    }
    return readChat(body, checkTool);
  },
  stream: (answer, body) =>
    streamChat(answer, {
      // It sometimes calls a tool without a thought.
      thinking: { reasoning_content: answer.serial % 2 ? THOUGHT : "" },
      usage: body.stream_options?.include_usage && { prompt_cache_hit_tokens: answer.tokens.read },
    }),
};

/** What OpenRouter charges here for any request, in US dollars. */
export const ROUTED_COST = 0.0123;

/** With Claude behind it. */
export const openRouter: Rules = {
  ...CHAT,
  provider: "openrouter",
  model: "anthropic/claude-sonnet-5.5",
  cache: "lookback",
  extensions: ["reasoning", "reasoning_details", "cache_control"],
  read(body, { model }) {
    const blocks = readChat(body, checkClaudeTool, "cache_control");
    checkMarks(blocks);
    for (const [index, { reasoning_details = [] }] of body.messages.entries()) {
      for (const { text, signature } of reasoning_details) {
        demand(text === THOUGHT && signature === sign(model, blocks.slice(0, index + 1)), UNBOUND);
      }
    }
    return blocks;
  },
  stream: (answer) =>
    streamChat(answer, {
      thinking: {
        reasoning: THOUGHT,
        reasoning_details: [{ type: "reasoning.text", index: 0, text: THOUGHT, signature: answer.signature }],
      },
      usage: { ...cacheUsage(answer), cost: ROUTED_COST },
    }),
  error: ({ status, message }) => ({
    error: {
      code: status,
      message: "Provider returned error",
      metadata: { provider_name: "Anthropic", raw: JSON.stringify({ type: "error", error: { message } }) },
    },
  }),
};
