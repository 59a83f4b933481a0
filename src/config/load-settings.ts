import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../types/json.js";
import { defaultSettings } from "./defaults.js";
import { addressesIn, defaultModel } from "./providers.js";
import type { Settings } from "./settings.js";

/** The user's `config.yaml` and the environment, with no project: enough to open the store. */
export async function loadUserSettings({ home, env }: { home: string; env: Environment }): Promise<Settings> {
  return withEnvironment(await userLayer(home, env), env);
}

/** The defaults under the user's file. */
export async function userLayer(home: string, env: Environment): Promise<Settings> {
  const defaults = defaultSettings(env);
  const path = join(home, "config.yaml");
  if (!existsSync(path)) return defaults;
  // Without a file there is no need to pay for loading the parsers.
  const { readSettingsFile, overlay } = await import("./settings-file.js");
  return overlay(defaults, readSettingsFile(path, defaults));
}

export function withEnvironment(settings: Settings, env: Environment): Settings {
  const providers = { ...settings.providers };
  for (const [name, baseUrl] of Object.entries(addressesIn(env))) {
    if (baseUrl && providers[name]) providers[name] = { ...providers[name], baseUrl };
  }
  const model = env.MUSTER_MODEL?.trim() || settings.model || defaultModel(providers, env);
  const database = env.MUSTER_DATABASE_URL?.trim() || settings.database;
  return { ...settings, providers, ...(model && { model }), ...(database && { database }) };
}
