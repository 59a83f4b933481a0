// Ollama's chat-completions route cannot set the window, and drops the start of a longer prompt without a word. Its
// native route can do better, and differs in little else, so a request is translated on its way there and back.
import type { JsonObject } from "../../types/json.js";

interface ChatMessage {
  role: string;
  content?: string | { text?: string; image_url?: { url: string } }[] | null;
  reasoning?: string;
  reasoning_content?: string;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

interface ChatRequest {
  model: string;
  messages: ChatMessage[];
  max_tokens?: number;
  reasoning_effort?: string;
  options?: JsonObject;
  [other: string]: unknown;
}

interface NativeChunk {
  error?: unknown;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: JsonObject } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

export interface OllamaModel {
  /** The server's address without `/v1`. */
  root: string;
  window: number;
  thinks?: boolean;
}

/** A `fetch` for the chat protocol's client. */
export function viaOllama(post: typeof fetch, model: OllamaModel): typeof fetch {
  return async (_url, init) => {
    const body = JSON.stringify(nativeRequest(JSON.parse(String(init?.body)), model));
    const response = await post(`${model.root}/api/chat`, { ...init, body });
    if (!response.ok || !response.body) return response;
    const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(chatEvents());
    return new Response(events.pipeThrough(new TextEncoderStream()));
  };
}

function nativeRequest(request: ChatRequest, { window, thinks }: OllamaModel): object {
  const { messages, max_tokens, reasoning_effort: effort, options, stream_options, tool_choice, ...rest } = request;
  const { temperature, top_p, top_k, seed, stop, frequency_penalty, presence_penalty, ...top } = rest;
  const sampling = { temperature, top_p, top_k, seed, stop, frequency_penalty, presence_penalty };
  const names = new Map(messages.flatMap((each) => each.tool_calls ?? []).map((call) => [call.id, call.function.name]));
  return {
    think: thinks && effort ? thinking(request.model, effort) : undefined,
    ...top,
    messages: messages.map(({ role, content, reasoning, reasoning_content, tool_calls, tool_call_id }) => ({
      role,
      content: Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n\n") : (content ?? ""),
      images: imagesOf(content),
      thinking: reasoning || reasoning_content || undefined,
      tool_calls: tool_calls?.map(({ id, function: { name, arguments: args } }) => ({
        id,
        function: { name, arguments: JSON.parse(args) },
      })),
      tool_call_id,
      tool_name: tool_call_id && names.get(tool_call_id),
    })),
    options: { ...sampling, num_predict: max_tokens, ...options, num_ctx: window },
    // With these, a prompt that does not fit is an error, and a reply ends where the window does.
    truncate: false,
    shift: false,
  };
}

/** Ollama takes bare base64, beside the text. */
function imagesOf(content: ChatMessage["content"]): string[] | undefined {
  const urls = Array.isArray(content) ? content.flatMap((part) => part.image_url?.url ?? []) : [];
  return urls.length > 0 ? urls.map((url) => url.slice(url.indexOf(",") + 1)) : undefined;
}

/** gpt-oss takes one of three levels. Other models think or do not. */
function thinking(id: string, effort: string): string | boolean {
  if (!id.includes("gpt-oss")) return effort !== "none";
  return effort === "medium" ? effort : /none|minimal|low/.test(effort) ? "low" : "high";
}

/** Turns lines of JSON into the chat protocol's events. */
function chatEvents(): TransformStream<string, string> {
  let [rest, calls] = ["", 0];

  function chunkOf({ error, message = {}, done, done_reason, ...counts }: NativeChunk): object {
    if (error) return { error: { message: error } };
    const tool_calls = message.tool_calls?.map(({ id, function: { name, arguments: args = {} } }) => ({
      id: id ?? `call_${calls}`,
      index: calls++,
      function: { name, arguments: JSON.stringify(args) },
    }));
    const delta = { content: message.content, reasoning_content: message.thinking, tool_calls };
    if (!done) return { choices: [{ delta }] };
    return {
      choices: [{ delta, finish_reason: done_reason === "length" ? "length" : "stop" }],
      usage: { prompt_tokens: counts.prompt_eval_count, completion_tokens: counts.eval_count },
    };
  }

  const event = (line: string): string => (line.trim() ? `data: ${JSON.stringify(chunkOf(JSON.parse(line)))}\n\n` : "");
  return new TransformStream({
    transform(text, controller) {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      controller.enqueue(lines.map(event).join(""));
    },
    flush: (controller) => controller.enqueue(event(rest)),
  });
}
