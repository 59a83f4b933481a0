import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { expandVariables } from "./environment.js";
import type { ProviderSettings } from "./settings.js";

const GOOGLE_KEYS = ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"];

export const CLAUDE_ALIASES = {
  sonnet: "claude-sonnet-5-5",
  opus: "claude-opus-5-5",
  haiku: "claude-haiku-5-5",
  fable: "claude-fable-5-2",
};

/** In order of preference, for when nothing names a model. */
const DEFAULT_MODELS = {
  anthropic: CLAUDE_ALIASES.sonnet,
  openai: "gpt-6.1-sol",
  google: "gemini-pro-latest",
  openrouter: "anthropic/claude-sonnet-5.5",
  deepseek: "deepseek-v4-pro",
  mistral: "mistral-medium-latest",
};

/** Every address is spelled out, or the provider's package would look for one in this process's environment. */
export function builtInProviders(env: Environment): Record<string, ProviderSettings> {
  return {
    anthropic: { api: "anthropic", baseUrl: "https://api.anthropic.com/v1", apiKeyEnv: "ANTHROPIC_API_KEY" },
    openai: { api: "openai-responses", baseUrl: "https://api.openai.com/v1", apiKeyEnv: "OPENAI_API_KEY" },
    google: {
      api: "google",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      apiKeyEnv: GOOGLE_KEYS.find((name) => env[name]) ?? GOOGLE_KEYS[0],
    },
    ollama: { api: "openai-chat", baseUrl: "http://127.0.0.1:11434/v1" },
    openrouter: { api: "openai-chat", baseUrl: "https://openrouter.ai/api/v1", apiKeyEnv: "OPENROUTER_API_KEY" },
    deepseek: { api: "openai-chat", baseUrl: "https://api.deepseek.com/v1", apiKeyEnv: "DEEPSEEK_API_KEY" },
    mistral: { api: "openai-chat", baseUrl: "https://api.mistral.ai/v1", apiKeyEnv: "MISTRAL_API_KEY" },
  };
}

/** The addresses that the environment sets, each read as its provider's own tools read it. */
export function addressesIn(env: Environment): Record<string, string | undefined> {
  const [anthropic, openai, ollama] = [env.ANTHROPIC_BASE_URL, env.OPENAI_BASE_URL, env.OLLAMA_HOST].map((address) =>
    address?.trim().replace(/\/+$/, ""),
  );
  return { anthropic: anthropic && withVersion(anthropic), openai, ollama: ollama && withVersion(ollamaUrl(ollama)) };
}

function withVersion(url: string): string {
  return url.endsWith("/v1") ? url : `${url}/v1`;
}

function ollamaUrl(address: string): string {
  if (address.includes("://")) return address;
  const [, host, port = ":11434", path = ""] = /^(.*?)(:\d+)?(\/.*)?$/s.exec(address) ?? [];
  return `http://${host || "127.0.0.1"}${port}${path}`;
}

/** A provider's own headers, with names in lower case and variables filled in. */
export function headersOf({ headers = {} }: ProviderSettings, env: Environment): Record<string, string> {
  const entries = Object.entries(headers).map(([name, text]) => {
    const value = expandVariables(text, env).trim();
    if (!/[^ -~]/.test(value)) return [name.toLowerCase(), value];
    throw new Refusal(
      "bad_header",
      `The header ${name} holds a line break or a character that is not ASCII. Set it again.`,
    );
  });
  return Object.fromEntries(entries);
}

export function isUsable(provider: ProviderSettings | undefined, env: Environment): boolean {
  return provider !== undefined && (provider.apiKeyEnv === undefined || Boolean(env[provider.apiKeyEnv]));
}

export function defaultModel(providers: Record<string, ProviderSettings>, env: Environment): string | undefined {
  return Object.entries(DEFAULT_MODELS)
    .find(([name]) => isUsable(providers[name], env))
    ?.join("/");
}
