import type { NamedModel } from "./model-name.js";
import type { Client } from "./sdk.js";

/** Address and key are always given, even an empty key, or the packages would look in `process.env`. */
export async function clientFor(model: NamedModel, post: typeof fetch): Promise<Client> {
  const { id, config, key: apiKey } = model;
  const { api, baseUrl } = config;
  if (api === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    return createAnthropic({ baseURL: baseUrl ?? "https://api.anthropic.com/v1", apiKey, fetch: post })(id);
  }
  if (api === "google") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return createGoogleGenerativeAI({ baseURL: baseUrl, apiKey, fetch: post })(id);
  }
  const baseURL = baseUrl ?? "https://api.openai.com/v1";
  if (api === "openai-responses") {
    const { createOpenAI } = await import("@ai-sdk/openai");
    return createOpenAI({ baseURL, apiKey, fetch: post }).responses(id);
  }
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({
    // The package files Gemini's call signatures under this name, but replays only those filed under "google".
    name: "google",
    baseURL,
    apiKey,
    fetch: post,
    includeUsage: true,
    // OpenAI's reasoning models refuse `max_tokens`, and many other servers know nothing else.
    transformRequestBody: /^(gpt-[5-9]|o\d)/.test(id)
      ? ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens })
      : undefined,
  }).chatModel(id);
}
