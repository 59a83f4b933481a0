import { posix } from "node:path";
import type { Rules } from "../types/policy.js";
import { isAnyDepth, literal, parseRule } from "./rule.js";
import { addRules } from "./settings-file.js";
import type { SettingsFile } from "./settings-schema.js";

// A file's paths and commands are written for its own folder, wherever the job starts.

/** The rules of a file in `subfolder`, as seen from the project's root, where a policy's patterns start. */
export function rulesFromRoot({ allow, ask, deny }: Partial<Rules>, subfolder: string): Rules {
  return addRules({
    allow: allow?.map((rule) => ruleFromRoot(rule, subfolder, true)),
    ask: ask?.map((rule) => ruleFromRoot(rule, subfolder, false)),
    deny: deny?.map((rule) => ruleFromRoot(rule, subfolder, false)),
  });
}

/** The user's own rules belong to no folder, so they restrict both from the root and from where the job starts. */
export function userRulesIn(rules: Partial<Rules>, subfolder: string): Rules {
  return addRules(rules, rulesFromRoot(rules, subfolder));
}

function ruleFromRoot(rule: string, subfolder: string, loosens: boolean): string {
  const { tool, specifier } = parseRule(rule);
  if (!subfolder || !specifier || (tool !== "Read" && tool !== "Edit") || /^(\/\/|~\/)/.test(specifier)) return rule;
  const isBare = isAnyDepth(specifier);
  if (isBare && !loosens) return rule;
  const pattern = posix.join(literal(subfolder), isBare ? "**" : "", specifier);
  return `${tool}(${pattern.startsWith("../") ? "" : "/"}${pattern})`;
}

/** A file's commands and copied paths, as seen from the job's directory. `up` leads from there to the file's folder. */
export function commandsFromBelow(file: SettingsFile, up: string): SettingsFile {
  if (!up) return file;
  const { checks, hooks, worktree } = file;
  // Not `&&`, which would take only the first of several commands with it into the background.
  const there = (command: string): string => `cd ${up}; ${command}`;
  return {
    ...file,
    ...(checks && { checks: checks.map(there) }),
    hooks: {
      TaskCompleted: hooks?.TaskCompleted?.map(there),
      TeammateIdle: hooks?.TeammateIdle?.map(there),
      Notification: hooks?.Notification?.map(there),
    },
    worktree: {
      ...worktree,
      ...(worktree?.setup && { setup: there(worktree.setup) }),
      ...(worktree?.copy && { copy: worktree.copy.map((pattern) => `${up}/${pattern}`) }),
    },
  };
}

/** Such a command with the paths that it names in the workspace as they read from there, for judging what it runs. */
export function withWorkspacePaths(command: string, subfolder: string): string {
  const [start, up] = /^cd ((?:\.\.\/)*\.\.); /.exec(command) ?? [];
  if (!start || !up || !subfolder) return command;
  const down = subfolder.split("/").slice(-up.split("/").length).join("/");
  return `${command}\n${command.slice(start.length).replaceAll(down, ".")}`;
}
