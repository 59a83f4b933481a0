import type { ProviderSettings, Traits } from "../../config/settings.js";
import type { JsonObject } from "../../types/json.js";

/** How requests to one model at one provider must look. */
export interface Dialect extends Traits {
  window: number;
  /** Fields that the settings lay over each request's body. */
  body: JsonObject;
}

/** A row applies where all of its conditions hold. */
interface Row extends Partial<Omit<Dialect, "body">> {
  api?: ProviderSettings["api"];
  /** Each is a provider's name or the end of its host. */
  servers?: string[];
  model?: RegExp;
}

const USUAL: Omit<Dialect, "body"> = {
  window: 128_000,
  efforts: ["none", "minimal", "low", "medium", "high", "xhigh", "max"],
  effortAs: "level",
  leastBudget: 0,
  boundThinking: false,
  signedCalls: false,
  reasoningField: "reasoning_content",
  reasoningOnCalls: false,
  cacheMarks: "none",
  cacheKey: false,
  alternate: false,
  callIds: "plain",
  schemas: "json",
  maxTools: Number.POSITIVE_INFINITY,
  maxTokensKey: "max_tokens",
  needsMaxTokens: false,
  streamOptions: true,
  images: true,
};

const MISTRAL = ["mistral", "api.mistral.ai"];
const DEEPSEEK = ["deepseek", "api.deepseek.com"];

/** All that differs between providers and models. A later row beats an earlier one. */
const TABLE: Row[] = [
  // Protocols
  { api: "anthropic", effortAs: "budget", cacheMarks: "anthropic", schemas: "anthropic", needsMaxTokens: true },
  { api: "google", schemas: "google", maxTools: 512 },
  { api: "openai-responses", cacheKey: true },
  { api: "openai-chat", callIds: "dotted" },

  // Claude. Gateways write its versions with a dot.
  { model: /claude-/, window: 200_000, cacheMarks: "anthropic", schemas: "anthropic", callIds: "plain" },
  { model: /claude-(opus|sonnet)-4[-.][6-9](?!\d)|claude-[a-z]+-[5-9]/, window: 1_000_000, effortAs: "level" },
  { model: /claude-[a-z]+-4[-.]6/, efforts: ["none", "low", "medium", "high", "max"] },
  { model: /claude-[a-z]+-4[-.][7-9]/, efforts: ["none", "low", "medium", "high", "xhigh", "max"] },
  { model: /claude-[a-z]+-[5-9]/, efforts: ["low", "medium", "high", "xhigh", "max"] },
  { model: /claude-(fable-5[-.][1-9]|[a-z]+-5[-.][5-9]|[a-z]+-[6-9])(?!\d)/, boundThinking: true },

  // OpenAI. From GPT-5 on, it sets 128,000 tokens of the stated window aside for output.
  { model: /\bgpt-\d|(^|\/)o\d/, cacheKey: true },
  { model: /\bgpt-\d|(^|\/)o\d/, api: "openai-chat", maxTools: 128 },
  { model: /^(gpt-[5-9]|o\d)/, maxTokensKey: "max_completion_tokens" },
  { model: /\bgpt-[34]/, efforts: [] },
  { model: /\bgpt-4\.1/, window: 1_000_000 },
  { model: /(^|\/)o\d/, window: 200_000, efforts: ["low", "medium", "high"] },
  { model: /\bgpt-5/, window: 272_000, efforts: ["minimal", "low", "medium", "high"] },
  { model: /\bgpt-5\.1/, efforts: ["none", "low", "medium", "high"] },
  { model: /\bgpt-5\.[2-5]/, efforts: ["none", "low", "medium", "high", "xhigh"] },
  { model: /\bgpt-5(\.1)?-codex|gpt-oss/, efforts: ["low", "medium", "high"] },
  { model: /\bgpt-5\.[2-5]-codex/, efforts: ["low", "medium", "high", "xhigh"] },
  { model: /\bgpt-(5\.[4-9](?!-mini|-nano)|[6-9])/, window: 872_000 },
  { model: /\bgpt-(5\.[6-9]|[6-9])/, cacheMarks: "openai", efforts: ["low", "medium", "high", "xhigh", "max"] },
  { model: /\bgpt-(5\.[6-9]|6-sol|6-luna|6\.1-terra)/, efforts: ["none", "low", "medium", "high", "xhigh", "max"] },
  { model: /\bgpt-[\d.]+-chat/, window: 128_000, efforts: [] },

  // Gemini. A Pro model cannot stop thinking, and not every later model has a level below "low".
  { api: "google", efforts: ["low", "medium", "high"] },
  { model: /gemini-/, window: 1_000_000, schemas: "google", signedCalls: true, efforts: ["low", "medium", "high"] },
  { model: /gemini-3-pro/, efforts: ["low", "high"] },
  { model: /gemini-2/, signedCalls: false },
  { model: /gemini-2/, api: "google", effortAs: "budget", efforts: USUAL.efforts },
  { model: /gemini-2.*pro/, leastBudget: 128 },

  // Open models, whose demands come with their chat templates to any server.
  { model: /mistral|mixtral|devstral|ministral|magistral|codestral/, alternate: true, callIds: "nine" },
  { model: /deepseek-(v4|flash)/, window: 1_000_000, reasoningOnCalls: true },
  { model: /deepseek-(chat|reasoner)/, reasoningOnCalls: true },

  // Models that are known to take only text. Any other is tried with an image.
  { model: /gpt-oss|\bgpt-3|(^|\/)o[13]-mini|codestral|deepseek-(chat|reasoner|r1)|qwen[\d.]*-coder/, images: false },

  // Servers
  { servers: ["api.openai.com", ".openai.azure.com"], cacheKey: true, maxTokensKey: "max_completion_tokens" },
  { servers: ["aiplatform.googleapis.com"], api: "google", callIds: "none" },
  { servers: ["openrouter", "openrouter.ai"], reasoningField: "reasoning" },
  { servers: ["ollama", ":11434"], reasoningField: "reasoning", efforts: ["none", "low", "medium", "high"] },
  { servers: DEEPSEEK, api: "openai-chat", reasoningOnCalls: true, efforts: ["low", "high", "max"], maxTools: 128 },
  { servers: MISTRAL, alternate: true, callIds: "nine", reasoningField: "content", efforts: [], maxTools: 128 },
  { servers: MISTRAL, cacheKey: true, streamOptions: false },
  { servers: MISTRAL, model: /^mistral-(small|medium)-(latest|2[6-9]|3[-.]5)/, efforts: ["none", "high"] },
];

/** The table's answer for a model, under the `options` of its provider. */
export function dialectOf({
  provider,
  id,
  api,
  config,
}: {
  provider: string;
  id: string;
  api?: ProviderSettings["api"];
  config?: ProviderSettings;
}): Dialect {
  const host = URL.parse(config?.baseUrl ?? "")?.host ?? "";
  const dialect: Dialect = { ...USUAL, body: {} };
  for (const { api: only, servers, model, ...traits } of TABLE) {
    const isServer = servers?.some((server) => server === provider || (/[.:]/.test(server) && host.endsWith(server)));
    if (isServer === false || model?.test(id.toLowerCase()) === false || (only && only !== api)) continue;
    Object.assign(dialect, traits);
  }
  for (const [key, value] of Object.entries(config?.options ?? {})) {
    Object.assign(Object.hasOwn(USUAL, key) ? dialect : dialect.body, { [key]: value });
  }
  return dialect;
}
