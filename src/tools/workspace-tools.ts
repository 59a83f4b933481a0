import { foldName } from "../config/near-miss.js";
import { isObject, type Json, type JsonObject } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { shellWord } from "../types/text.js";
import type { Tool } from "./tool.js";
import { bash } from "./workspace/bash.js";
import { bashStop } from "./workspace/bash-background.js";
import { edit } from "./workspace/edit.js";
import { find } from "./workspace/find.js";
import { grep } from "./workspace/grep.js";
import { read } from "./workspace/read.js";
import { write } from "./workspace/write.js";

/** The tools that work on files and run commands. */
export const workspaceTools: Tool[] = [read, write, edit, bash, bashStop, grep, find].map((tool) => ({
  ...tool,
  origin: "workspace",
  translate: (args) => translate(tool.name, args),
}));

/** A `timeout` is in seconds for some agents and in milliseconds for others. From here up it is the second. */
const MILLISECONDS_FROM = 1000;

/** Says in a workspace tool's own terms what other agents have more keys for. Refuses a key that it must not ignore. */
function translate(tool: string, given: JsonObject): JsonObject {
  const args = { ...given };
  const keysLike = (names: string): string[] =>
    Object.keys(args).filter((key) => names.split(" ").includes(foldName(key)));
  const take = (names: string, fits: (value: Json) => boolean): Json[] =>
    keysLike(names).flatMap((key) => {
      const value = args[key] ?? null;
      return fits(value) && delete args[key] ? [value] : [];
    });
  const numbers = (names: string): number[] => take(names, (value) => /^\d+(\.\d+)?$/.test(wordOf(value))).map(Number);
  const flags = (names: string): boolean[] => take(names, (value) => /^(true|false)$/i.test(wordOf(value))).map(isSet);
  const refusal = (fault: string): Refusal => new Refusal("bad_arguments", `${tool} did nothing: ${fault}`);
  const set = (key: string, value: number): void => {
    if (Number(wordOf(args[key] ?? value)) !== value)
      throw refusal(`${key} is given twice, and differs. Give only ${key}.`);
    args[key] = value;
  };
  const refuse = (names: string, advice: string): void => {
    take(names, (value) => !isSet(value));
    const [key] = keysLike(names);
    if (key) throw refusal(`it has no ${key}. ${advice}`);
  };

  if (tool === "read") {
    for (const last of numbers("endline lineend")) set("limit", last - (Number(wordOf(args.offset ?? 1)) || 1) + 1);
  }
  if (tool === "write") {
    take("mode", (value) => /^(w|write|overwrite|create)$/.test(wordOf(value)));
    refuse("append mode insertline", "It replaces the whole file. To add to one, use edit; to set a mode, use bash.");
  }
  if (tool === "edit") {
    const [only, ...more] = [parsed(args.edits)].flat();
    if (isObject(only) && more.length === 0 && Object.keys(only).every((key) => key !== "edits" && !(key in args))) {
      return translate(tool, { ...args, ...only, edits: null });
    }
    refuse("edits", "Make one call for each passage, with old_text and new_text. One reply can hold them all.");
    refuse("regex isregex useregex", "Give the passage itself as old_text.");
  }
  if (tool === "bash") {
    for (const ms of numbers("timeoutms")) set("timeout_seconds", ms / 1000);
    for (const n of numbers("timeout")) set("timeout_seconds", n >= MILLISECONDS_FROM ? n / 1000 : n);
    const words = Array.isArray(args.command) ? args.command : [];
    if (words.length === 3 && /^(\S*\/)?(ba)?sh -l?c$/.test(words.slice(0, 2).map(wordOf).join(" ")))
      args.command = words[2];
    const isText = (value: Json): boolean => typeof value === "string" && typeof args.command === "string";
    const folders = "cwd workdir workingdirectory directory dirpath dir path";
    const [folder, other] = new Set(take(folders, isText));
    if (other !== undefined) throw refusal("two folders are given. Start the command with cd instead.");
    if (folder && folder !== ".") args.command = `cd ${shellWord(`${folder}`)} && {\n${args.command}\n}`;
    refuse(folders, "Start the command with cd.");
    if (flags("background runinbackground isbackground").includes(true)) {
      args.background = true;
      // The lock on such a path lasts for one call.
      if (isSet(args.writes ?? null))
        throw refusal("a background command cannot have writes. Run it in the foreground.");
    }
    refuse("env environment stdin input args", "Put that in the command itself.");
  }
  if (tool === "grep" && typeof args.pattern === "string") {
    const isLiteral = flags("literal fixedstrings").includes(true);
    const ignoresCase = flags("i ignorecase caseinsensitive").includes(true) || flags("casesensitive").includes(false);
    const pattern = isLiteral ? args.pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : args.pattern;
    args.pattern = `${ignoresCase ? "(?i)" : ""}${pattern}`;
    const around = numbers("a b c after before context");
    if (around.length > 0) args.context = Math.max(...around);
    flags("n");
    refuse("v invert invertmatch", "Use grep -v in bash.");
  }
  if (tool === "find") args.pattern ??= take("glob name", (value) => typeof value === "string")[0];
  if (["write", "edit", "bash"].includes(tool)) refuse("dryrun preview", "Leave that out to do it for real.");
  return args;
}

function isSet(value: Json): boolean {
  return !/^(null|false|0|""|"false"|\[\]|\{\})$/i.test(JSON.stringify(value));
}

function wordOf(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function parsed(value: Json = null): Json {
  try {
    return JSON.parse(wordOf(value));
  } catch {
    return value;
  }
}
