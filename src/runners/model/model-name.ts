import { headersOf } from "../../config/providers.js";
import type { ProviderSettings, Settings } from "../../config/settings.js";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";

export interface NamedModel {
  provider: string;
  id: string;
  config: ProviderSettings;
  /** Empty for a provider that needs none. */
  key: string;
  headers: Record<string, string>;
}

/** Refuses a model that no request could reach, before any work depends on it. */
export function checkModel(name: string, settings: Pick<Settings, "providers">, env: Environment): void {
  resolveModel(name, settings, env);
}

export function resolveModel(name: string, { providers }: Pick<Settings, "providers">, env: Environment): NamedModel {
  const known = Object.keys(providers);
  const [typed = "", ...rest] = name.split("/").map((part) => part.trim());
  const id = rest.join("/");
  if (!typed || !id) {
    throw new Refusal(
      "bad_model",
      `The model "${name}" is not of the form provider/id. Put one of these before the id: ${known.join(", ")}.`,
    );
  }

  const provider = known.includes(typed) ? typed : known.find((each) => each.toLowerCase() === typed.toLowerCase());
  const config = provider === undefined ? undefined : providers[provider];
  if (provider === undefined || !config) {
    throw new Refusal(
      "unknown_provider",
      `The model "${name}" names an unknown provider, "${typed}". Use one of ${known.join(", ")}, or add it under "providers" in config.yaml.`,
    );
  }
  if (config.baseUrl !== undefined && !URL.canParse(config.baseUrl)) {
    throw new Refusal("bad_model", `The baseUrl of the provider "${provider}" is not a URL. Correct it.`);
  }
  const headers = headersOf(config, env);
  return { provider, id, config, headers, key: config.apiKeyEnv ? keyIn(config.apiKeyEnv, env, name) : "" };
}

function keyIn(variable: string, env: Environment, model: string): string {
  const key = env[variable]?.trim();
  if (!key) {
    throw new Refusal("missing_key", `The model "${model}" needs a key. Set ${variable}, or choose another model.`);
  }
  if (/[^ -~]/.test(key)) {
    throw new Refusal("bad_key", `${variable} holds a line break or a character that is not ASCII. Set it again.`);
  }
  return key;
}
