import type { ProviderSettings, Settings } from "../../config/settings.js";
import type { Environment } from "../../types/json.js";
import { type Tariff, tariffOf, windowOf } from "./catalog.js";
import { clientFor } from "./clients.js";
import { expectingStream, fetchVia, isLoopback, proxyFor } from "./http.js";
import { type LocalServer, localServer, rootOf } from "./local-server.js";
import { type NamedModel, resolveModel } from "./model-name.js";
import { viaOllama } from "./ollama.js";
import type { Client, ModelObject } from "./sdk.js";

/** Everything that the runner knows about the model that it calls. */
export interface Target {
  provider: string;
  id: string;
  /** As `provider/id`. */
  name: string;
  /** Unset for a model object of some other provider. */
  api?: ProviderSettings["api"];
  /** The provider's settings, if it has any. */
  config?: ProviderSettings;
  window: number;
  maxOutputTokens?: number;
  tariff?: Tariff;
  key?: { variable: string; value: string };
  /** It speaks the chat protocol at an address that no hosted provider would have. */
  local?: boolean;
  /** What that server said of itself, if it is one that Muster knows. */
  server?: LocalServer;
  client(): Promise<Client>;
}

export type ModelSettings = Pick<Settings, "providers" | "prices">;

const APIS: [RegExp, Target["api"]][] = [
  [/anthropic/, "anthropic"],
  [/^google/, "google"],
  [/\.responses$/, "openai-responses"],
  [/\.chat$/, "openai-chat"],
];

/** Where each protocol's client goes without a `baseUrl`. */
const DEFAULT_HOSTS = {
  anthropic: "https://api.anthropic.com",
  google: "https://generativelanguage.googleapis.com",
  "openai-chat": "https://api.openai.com",
  "openai-responses": "https://api.openai.com",
};

export function providerOf(model: string | ModelObject): string {
  return (typeof model === "string" ? model.split("/") : model.provider.split(/[./]/))[0] ?? "";
}

/** What the settings alone say of a model. */
export function targetOf(model: string | ModelObject, settings: ModelSettings, env: Environment): Target {
  if (typeof model === "string") return namedTarget(resolveModel(model, settings, env), settings, env);
  return {
    ...limitsAndPrice(providerOf(model), model.modelId, settings),
    api: APIS.find(([pattern]) => pattern.test(model.provider))?.[1],
    client: async () => model as Client,
  };
}

/** The same, and what a local server says when it is asked. */
export async function reach(model: string | ModelObject, settings: ModelSettings, env: Environment): Promise<Target> {
  const target = targetOf(model, settings, env);
  if (typeof model !== "string" || !target.local) return target;
  const named = resolveModel(model, settings, env);
  const { provider, id, config, key } = named;
  const { baseUrl = "", contextWindow } = config;
  const proxy = proxyFor(new URL(baseUrl), env);
  const headers = {
    "content-type": "application/json",
    ...(key && { authorization: `Bearer ${key}` }),
    ...named.headers,
  };
  const hasWindow = contextWindow !== undefined;
  const server = await localServer({ provider, id, baseUrl, hasWindow, headers, fetch: fetchVia(proxy) });
  if (!server) return target;

  const window = Math.min(contextWindow ?? server.window, server.longest ?? Infinity);
  const post = fetchVia(proxy, true);
  const ollama = server.name === "Ollama" && viaOllama(post, { root: rootOf(baseUrl), window, thinks: server.thinks });
  return { ...target, server, window, client: () => clientFor(named, ollama || expectingStream(post)) };
}

function namedTarget(named: NamedModel, settings: ModelSettings, env: Environment): Target {
  const { provider, id, config, key } = named;
  const url = new URL(config.baseUrl ?? DEFAULT_HOSTS[config.api]);
  const post = expectingStream(fetchVia(proxyFor(url, env)));
  return {
    ...limitsAndPrice(provider, id, settings),
    api: config.api,
    key: config.apiKeyEnv ? { variable: config.apiKeyEnv, value: key } : undefined,
    local: config.api === "openai-chat" && (provider === "ollama" || url.protocol === "http:" || isLoopback(url)),
    client: () => clientFor(named, post),
  };
}

function limitsAndPrice(provider: string, id: string, settings: ModelSettings): Omit<Target, "client"> {
  const config = settings.providers[provider];
  return {
    provider,
    id,
    name: `${provider}/${id}`,
    config,
    window: config?.contextWindow ?? windowOf(id),
    maxOutputTokens: config?.maxOutputTokens,
    tariff: tariffOf(provider, id, settings.prices),
  };
}
