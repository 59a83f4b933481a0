import type { Rules } from "../types/policy.js";
import { Refusal } from "../types/refusal.js";
import { toDocument, validate } from "./document.js";
import { readText } from "./files.js";
import type { ProviderSettings, Settings } from "./settings.js";
import { type SettingsFile, settingsSchema } from "./settings-schema.js";

/** A missing file sets nothing. `base` is what the file will lie over. */
export function readSettingsFile(path: string, base: Settings): SettingsFile {
  const document = toDocument(readText(path, base.limits.fileBytes) ?? "", path);
  const file = validate(document, settingsSchema, "bad_settings");

  for (const [name, provider] of Object.entries(file.providers ?? {})) {
    if (provider.api || Object.hasOwn(base.providers, name)) continue;
    const place = document.locate(["providers", name]);
    const advice = "Add api: openai-chat (most servers), openai-responses, anthropic or google.";
    throw new Refusal("bad_settings", `${place}: providers.${name} names no api. ${advice}`);
  }
  return file;
}

/** Rules, hooks and `env.pass` add up, tables merge by key, and anything else is replaced. */
export function overlay(base: Settings, { $schema: _, ...file }: SettingsFile): Settings {
  const providers = Object.entries(file.providers ?? {}).map(([name, provider]) => [
    name,
    { ...base.providers[name], ...provider } as ProviderSettings,
  ]);
  return {
    ...base,
    ...file,
    providers: { ...base.providers, ...Object.fromEntries(providers) },
    prices: { ...base.prices, ...file.prices },
    permissions: addRules(base.permissions, file.permissions),
    hooks: {
      TaskCompleted: union(base.hooks.TaskCompleted, file.hooks?.TaskCompleted),
      TeammateIdle: union(base.hooks.TeammateIdle, file.hooks?.TeammateIdle),
      Notification: union(base.hooks.Notification, file.hooks?.Notification),
    },
    worktree: { ...base.worktree, ...file.worktree },
    env: { pass: union(base.env.pass, file.env?.pass) },
    limits: { ...base.limits, ...file.limits },
  };
}

export function addRules(base: Partial<Rules> = {}, more: Partial<Rules> = {}): Rules {
  return { allow: union(base.allow, more.allow), ask: union(base.ask, more.ask), deny: union(base.deny, more.deny) };
}

export function union(first: string[] = [], second: string[] = []): string[] {
  return [...new Set([...first, ...second])];
}
