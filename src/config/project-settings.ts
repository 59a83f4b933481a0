import { join, relative } from "node:path";
import { STRICTNESS } from "../types/policy.js";
import { Refusal } from "../types/refusal.js";
import { claudeRules, claudeSettingsFiles } from "./claude-settings.js";
import { userLayer, withEnvironment } from "./load-settings.js";
import { grantForFile, type IsGranted, type Location, userFolderOf } from "./loading.js";
import { SETTINGS_FILE } from "./project-root.js";
import { commandsFromBelow, rulesFromRoot, userRulesIn } from "./rebase.js";
import type { Limits, Settings } from "./settings.js";
import { addRules, overlay, readSettingsFile, union } from "./settings-file.js";
import type { SettingsFile } from "./settings-schema.js";
import { recordPath } from "./trust.js";

/** The environment over the project's files over the user's. Of the project's, the nearest lies on top. */
export async function projectSettings(location: Location): Promise<Settings> {
  const { dir, root, home, env, findings } = location;
  const user = await userLayer(home, env);
  const usersClaude = userFolderOf(".claude", location);
  const usersRules = addRules(user.permissions, claudeRules(usersClaude, user.limits.fileBytes, findings));
  let settings = { ...user, permissions: userRulesIn(usersRules, relative(root, dir)) };

  for (const folder of location.folders) {
    const path = join(folder, SETTINGS_FILE);
    const file = readSettingsFile(path, settings);
    if (file.peers || file.notify || file.forges) {
      const what = file.peers ? "peers" : file.forges ? "forges" : "webhooks to notify";
      const advice = `Move them to ${join(home, "config.yaml")}.`;
      throw new Refusal("bad_settings", `${path}: a project cannot name ${what}. ${advice}`);
    }
    const kept = grantedParts(file, settings, grantForFile(location, folder, path));
    const rules = addRules(kept.permissions, claudeRules(join(folder, ".claude"), user.limits.fileBytes, findings));
    const permissions = rulesFromRoot(rules, relative(root, folder));
    settings = overlay(settings, { ...commandsFromBelow(kept, relative(dir, folder)), permissions });
  }
  return withEnvironment(settings, env);
}

/** Every file that the settings depend on, whether or not it exists. */
export function settingsFiles(location: Location): string[] {
  const { home, folders } = location;
  return [
    join(home, "config.yaml"),
    ...claudeSettingsFiles(userFolderOf(".claude", location)),
    ...folders.flatMap((folder) => [
      join(folder, SETTINGS_FILE),
      ...claudeSettingsFiles(join(folder, ".claude")),
      recordPath(folder, home),
    ]),
  ];
}

/** Builds the result from nothing, so that a setting added later stays out until it is judged here. */
function grantedParts(file: SettingsFile, user: Settings, isGranted: IsGranted): SettingsFile {
  const each = (key: string, list: string[] = [], had: string[], gate = false): string[] =>
    list.filter((value) => had.includes(value) || isGranted(key, value, gate));
  const table = <Value>(key: string, entries: Record<string, Value> = {}): Record<string, Value> =>
    Object.fromEntries(Object.entries(entries).filter(([name, value]) => isGranted(`${key}.${name}`, value)));

  const kept: SettingsFile = {
    hooks: {
      TaskCompleted: each("hooks.TaskCompleted", file.hooks?.TaskCompleted, user.hooks.TaskCompleted, true),
      TeammateIdle: each("hooks.TeammateIdle", file.hooks?.TeammateIdle, user.hooks.TeammateIdle, true),
      Notification: each("hooks.Notification", file.hooks?.Notification, user.hooks.Notification),
    },
    permissions: {
      ...file.permissions,
      allow: each("permissions.allow", file.permissions?.allow, user.permissions.allow),
    },
    env: { pass: each("env.pass", file.env?.pass, user.env.pass) },
    providers: table("providers", file.providers),
    prices: table("prices", file.prices),
    worktree: table("worktree", file.worktree),
    limits: Object.fromEntries(
      Object.entries(file.limits ?? {}).filter(
        ([name, value]) => value <= user.limits[name as keyof Limits] || isGranted(`limits.${name}`, value),
      ),
    ),
  };

  function keep<Key extends keyof SettingsFile>(
    key: Key,
    isHarmless: (value: NonNullable<SettingsFile[Key]>) => boolean,
    gate = false,
  ): void {
    const value = file[key];
    if (value !== undefined && (isHarmless(value) || isGranted(key, value, gate))) kept[key] = value;
  }

  keep("checks", (checks) => JSON.stringify(checks) === JSON.stringify(user.checks), Boolean(file.checks?.length));
  // It could start an outside agent, or a dear model, that the person never chose.
  keep("escalate", (names) => names.every((name) => user.escalate?.includes(name)));
  keep("database", (database) => database === user.database);
  keep("sandbox", (mode) => STRICTNESS.indexOf(mode) >= STRICTNESS.indexOf(user.sandbox));
  keep("isolation", (isolation) => isolation === "worktree" || user.isolation === "shared");
  keep("pullRequests", (isOn) => !isOn || user.pullRequests);
  keep("leaseSeconds", (seconds) => seconds === user.leaseSeconds);
  keep("maxResumes", (count) => count <= user.maxResumes);
  keep("concurrency", (count) => count <= user.concurrency);
  keep("reviewPaths", (globs) => user.reviewPaths.every((glob) => globs.includes(glob)) && !globs.some(isNegated));
  kept.reviewPaths ??= union(
    user.reviewPaths,
    file.reviewPaths?.filter((glob) => !isNegated(glob)),
  );

  // A model goes with its provider: without it, the user's own model is the one that can run.
  const provider = file.model?.split("/")[0] ?? "";
  const isOrphaned = file.providers?.[provider] && !kept.providers?.[provider] && !user.providers[provider];
  if (file.model && !isOrphaned) kept.model = file.model;
  return kept;
}

function isNegated(glob: string): boolean {
  return glob.startsWith("!");
}
