import { isObject, type Json, type JsonObject } from "../../types/json.js";
import { type Dialect, dialectOf } from "./dialects.js";
import type { NamedModel } from "./model-name.js";
import type { Client } from "./sdk.js";

/** Address and key are always given, even an empty key, or the packages would look in `process.env`. */
export async function clientFor(model: NamedModel, post: typeof fetch): Promise<Client> {
  const { id, config, key: apiKey } = model;
  const { api, baseUrl } = config;
  const dialect = dialectOf({ ...model, api });
  const access = { apiKey, fetch: overriding(post, model.headers, editsOf(api, dialect)) };
  if (api === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    return createAnthropic({ ...access, baseURL: baseUrl ?? "https://api.anthropic.com/v1" })(id);
  }
  if (api === "google") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    // Under this name the package leaves out the calls' ids.
    const name = dialect.callIds === "none" ? "google.vertex.chat" : undefined;
    return createGoogleGenerativeAI({ ...access, baseURL: baseUrl, name })(id);
  }
  const baseURL = baseUrl ?? "https://api.openai.com/v1";
  if (api === "openai-responses") {
    const { createOpenAI } = await import("@ai-sdk/openai");
    return createOpenAI({ ...access, baseURL }).responses(id);
  }
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({
    ...access,
    // The package files Gemini's call signatures under this name, but replays only those filed under "google".
    name: "google",
    baseURL,
    includeUsage: dialect.streamOptions,
    transformRequestBody: ({ max_tokens, messages, ...body }) => ({
      ...body,
      [dialect.maxTokensKey]: max_tokens,
      messages: messages.map((message: ChatMessage) => chatMessage(message, dialect)),
    }),
  }).chatModel(id);
}

type Edit = (body: JsonObject) => JsonObject;

function editsOf(api: NamedModel["config"]["api"], { body: fields }: Dialect): Edit[] {
  const edits: Edit[] = [];
  if (api === "openai-responses")
    edits.push((body) => ({ ...body, input: (body.input as JsonObject[]).map(wholeItem) }));
  if (Object.keys(fields).length > 0) edits.push((body) => patched(body, fields) as JsonObject);
  return edits;
}

/** Lays the settings' headers over each request, and edits its body. A header with nothing in it is not sent. */
function overriding(post: typeof fetch, own: Record<string, string>, edits: Edit[]): typeof fetch {
  return (url, init) => {
    const all = Object.entries({ ...(init?.headers as Record<string, string>), ...own });
    const headers = Object.fromEntries(all.filter(([, value]) => !/^(Bearer)?\s*$/.test(value)));
    const body = edits.reduce((text, edit) => JSON.stringify(edit(JSON.parse(text))), String(init?.body));
    return post(url, { ...init, headers, body });
  };
}

/** JSON Merge Patch: objects merge, `null` removes, and anything else replaces. */
function patched(base: Json | undefined, patch: Json | undefined): Json | undefined {
  if (!isObject(patch)) return patch;
  const result = isObject(base) ? { ...base } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = patched(result[key], value);
  }
  return result;
}

/** The package writes images and an assistant's message in a short form, which a server that keeps to OpenAI's types refuses. */
function wholeItem(item: JsonObject): JsonObject {
  const parts = item.content as JsonObject[];
  if (item.role === "user") {
    return {
      ...item,
      content: parts.map((part) => (part.type === "input_image" ? { detail: "auto", ...part } : part)),
    };
  }
  if (item.role !== "assistant") return item;
  if (!item.id) return { ...item, content: parts.map(({ text }) => text).join("") };
  return {
    ...item,
    type: "message",
    status: "completed",
    content: parts.map((part) => ({ annotations: [], ...part })),
  };
}

type ChatMessage = { role: string; content: string | object[] | null; reasoning_content?: string } & Record<
  string,
  unknown
>;

/** Moves reasoning and cache marks from where the package puts them to where the server reads them. */
function chatMessage(message: ChatMessage, { cacheMarks, reasoningField, reasoningOnCalls }: Dialect): object {
  if (message.role !== "assistant") {
    // A message with images is in parts already, and its last part has the mark.
    if (cacheMarks === "none" || Array.isArray(message.content)) return message;
    const { cache_control, prompt_cache_breakpoint, content: text, ...rest } = message;
    return { ...rest, content: [{ type: "text", text, cache_control, prompt_cache_breakpoint }] };
  }
  const { reasoning_content: reasoning = reasoningOnCalls && message.tool_calls ? "" : undefined, ...rest } = message;
  if (reasoning === undefined || reasoningField === "none") return rest;
  if (reasoningField !== "content") return { ...rest, [reasoningField]: reasoning };
  const said = rest.content ? [{ type: "text", text: rest.content }] : [];
  return { ...rest, content: [{ type: "thinking", thinking: [{ type: "text", text: reasoning }] }, ...said] };
}
