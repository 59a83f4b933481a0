import type { ProviderSettings, Settings } from "../../config/settings.js";
import type { Environment } from "../../nouns/json.js";
import { type Tariff, tariffOf, windowOf } from "./catalog.js";
import { clientFor } from "./clients.js";
import { post } from "./http.js";
import { resolveModel } from "./model-name.js";
import type { Client, ModelObject } from "./sdk.js";

/** Everything that the runner knows about the model that it calls. */
export interface Target {
  provider: string;
  id: string;
  /** Unset for a model object of some other provider. */
  api?: ProviderSettings["api"];
  /** The provider's settings, if it has any. */
  config?: ProviderSettings;
  window: number;
  maxOutputTokens?: number;
  tariff?: Tariff;
  key?: { variable: string; value: string };
  client(): Promise<Client>;
}

export type ModelSettings = Pick<Settings, "providers" | "prices">;

const APIS: [RegExp, Target["api"]][] = [
  [/anthropic/, "anthropic"],
  [/^google/, "google"],
  [/\.responses$/, "openai-responses"],
  [/\.chat$/, "openai-chat"],
];

export function providerOf(model: string | ModelObject): string {
  return (typeof model === "string" ? model.split("/") : model.provider.split(/[./]/))[0] ?? "";
}

export function targetOf(model: string | ModelObject, settings: ModelSettings, env: Environment): Target {
  if (typeof model === "string") {
    const named = resolveModel(model, settings, env);
    const { provider, id, config, key } = named;
    return {
      ...limitsAndPrice(provider, id, settings),
      api: config.api,
      key: config.apiKeyEnv ? { variable: config.apiKeyEnv, value: key } : undefined,
      client: () => clientFor(named, post),
    };
  }
  return {
    ...limitsAndPrice(providerOf(model), model.modelId, settings),
    api: APIS.find(([pattern]) => pattern.test(model.provider))?.[1],
    client: async () => model as Client,
  };
}

function limitsAndPrice(provider: string, id: string, settings: ModelSettings): Omit<Target, "client"> {
  const config = settings.providers[provider];
  return {
    provider,
    id,
    config,
    window: config?.contextWindow ?? windowOf(id),
    maxOutputTokens: config?.maxOutputTokens,
    tariff: tariffOf(provider, id, settings.prices),
  };
}
