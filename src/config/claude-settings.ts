import { join } from "node:path";
import { isObject, type Json, type JsonObject } from "../types/json.js";
import type { Rules } from "../types/policy.js";
import { messageOf } from "../types/refusal.js";
import { toDocument } from "./document.js";
import { readText } from "./files.js";
import type { Findings } from "./findings.js";
import { isToolHere, isVariant } from "./profile-tools.js";
import { parseRule } from "./rule.js";
import { addRules } from "./settings-file.js";

const TAKEN = ["deny", "ask"] as const;
const STRING = String.raw`"(?:[^"\\\n]|\\["\\/bfnrt])*"`;

/** The settings files in one of Claude Code's folders. */
export function claudeSettingsFiles(folder: string): string[] {
  return ["settings.json", "settings.local.json"].map((name) => join(folder, name));
}

/** The `deny` and `ask` rules of a folder's files. They only tighten, so they need no trust. */
export function claudeRules(folder: string, maxBytes: number, findings: Findings): Rules {
  return claudeSettingsFiles(folder).reduce(
    (rules, path) => addRules(rules, rulesOf(settingsIn(path, maxBytes, findings), path, findings)),
    addRules(),
  );
}

function settingsIn(path: string, maxBytes: number, findings: Findings): JsonObject {
  let text = "";
  try {
    text = readText(path, maxBytes) ?? "";
    const value = (toDocument(text, path).value ?? {}) as Json;
    if (isObject(value)) return value;
    findings.notice(`Left out ${path}: expected an object of settings.`);
    return {};
  } catch (error) {
    // A missing comma elsewhere in the file must not open what its owner has denied.
    const lists = TAKEN.map((key) => [key, stringsListedUnder(key, text)]);
    findings.notice(
      text ? `Only the deny and ask lists are read from ${messageOf(error)}` : `Left out ${messageOf(error)}`,
    );
    return { permissions: Object.fromEntries(lists) };
  }
}

function stringsListedUnder(key: string, text: string): string[] {
  const lists = text.matchAll(new RegExp(`"${key}"\\s*:\\s*\\[((?:${STRING}|[^"\\]])*)`, "g"));
  const strings = [...lists].flatMap(([, list = ""]) => list.match(new RegExp(`//.*|${STRING}`, "g")) ?? []);
  return strings.filter((each) => each.startsWith('"')).map((each) => JSON.parse(each.replaceAll("\t", " ")));
}

function rulesOf(settings: JsonObject, path: string, findings: Findings): Partial<Rules> {
  const { permissions, hooks, $schema: _, ...others } = settings;
  const { deny, ask, allow, ...modes } = isObject(permissions) ? permissions : {};
  if (permissions && !isObject(permissions)) findings.notice(`Left out ${path}: permissions: expected an object.`);
  if ([allow ?? []].flat().length > 0) {
    findings.unused("Claude Code's permissions.allow loosens, so it is not taken over. Repeat it in muster.yaml", path);
  }
  for (const event of Object.keys(isObject(hooks) ? hooks : {})) {
    findings.unused(`Claude Code's ${event} hooks do not run`, path);
  }
  for (const key of [...Object.keys(others), ...Object.keys(modes).map((mode) => `permissions.${mode}`)]) {
    findings.unused(`Claude Code's setting ${key} is not used`, path);
  }
  const usable = (list: Json | undefined): string[] =>
    [list ?? []].flat().flatMap((rule) => usableRule(rule, path, findings) ?? []);
  return { deny: usable(deny), ask: usable(ask) };
}

function usableRule(rule: Json, path: string, findings: Findings): string | undefined {
  const text = typeof rule === "string" ? rule.trim() : JSON.stringify(rule);
  try {
    const { tool, specifier } = parseRule(text);
    // Ruling out `NotebookEdit` says nothing about other edits.
    const isForOtherTool = specifier === null && isVariant(text);
    const applies =
      specifier === null ? isToolHere(tool) : ["Bash", "Read", "Edit", "Agent", "WebFetch"].includes(tool);
    if (isForOtherTool || !(applies || specifier === "*")) {
      findings.unused(`The rule ${text} matches no call of Muster's own tools`, path);
    }
    // An outside agent may have the tool.
    return isForOtherTool ? undefined : text;
  } catch (error) {
    findings.notice(`Left out ${path}: ${messageOf(error)}`);
    return undefined;
  }
}
