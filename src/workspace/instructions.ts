import { basename } from "node:path";
import { CODE_OR_IMPORT, type InstructionFile } from "../config/instructions.js";
import type { Project } from "../config/project.js";
import { parseRule } from "../config/rule.js";
import { printable } from "../config/trust.js";
import type { Environment } from "../types/json.js";
import type { Rules } from "../types/policy.js";
import { paragraphs } from "../types/text.js";
import { contains, digestOf, privatePaths, realOrSame, relativeTo, restrictions } from "./paths.js";

// What of a project's own files is put before a model without its asking.

const MAX_BYTES = 32 * 1024;

/** Why a file may not be shown, or `null`. `isReached`: by an import or a link, and not by a conventional name. */
export type Screen = (file: { path: string; real: string }, isReached?: boolean) => string | null;

/** An import, a link or a skill must not show what `read` would refuse or ask about. */
export function screenOf(
  { root, home }: Pick<Project, "root" | "home">,
  { deny, ask }: Pick<Rules, "deny" | "ask">,
  env: Environment,
): Screen {
  const place = { dir: root, env };
  const all = restrictions([...deny, ...ask], ["Read"], place);
  // A rule about all reading is about the tools, and is not meant to leave an agent without its instructions.
  const named = all.filter(({ text }) => deny.includes(text) && parseRule(text).specifier !== null);
  const closed = privatePaths({ home, env }).filter((folder) => !contains(folder, root));
  return ({ path, real }, isReached = path !== real) => {
    const isGit = relativeTo(root, real)?.split("/").includes(".git");
    if (isReached && (isGit || closed.some((folder) => contains(folder, real)))) {
      return "it belongs to git, to Muster or to your credentials";
    }
    const rule = (isReached ? all : named).find((each) => each.matches(path) || each.matches(real));
    return rule ? `the rule ${rule.text} covers it` : null;
  };
}

/** A skill's or a command's file. Its folder may be a link to wherever its owner keeps it. */
export function ownFile(path: string): Parameters<Screen> {
  const real = realOrSame(path);
  return [{ path, real }, basename(real).toLowerCase() !== basename(path).toLowerCase()];
}

export interface InstructionText {
  text: string;
  /** A digest of each file's text that is in it. */
  shown: string[];
  notices: string[];
}

/** The files with their imports as one text of at most 32 KiB. No text comes twice, nor any that is `known`. */
export function joinInstructions(files: InstructionFile[], screen: Screen, known: string[] = []): InstructionText {
  const seen = new Set(known);
  const notices = new Set<string>();

  /** `null` for a file that may not be shown. */
  function textOf(file: InstructionFile, isImport: boolean): string | null {
    const reason = screen(file, isImport || undefined);
    if (reason) {
      notices.add(`Left out ${file.path}: ${reason}.`);
      return null;
    }
    if (seen.has(digestOf(file.text))) return "";
    seen.add(digestOf(file.text));

    const mentioned: string[] = [];
    const own = file.text.replace(
      CODE_OR_IMPORT,
      (match: string, _fence: string, name: string | undefined, at: number) => {
        const imported = name === undefined ? undefined : file.imports.get(name);
        const text = imported ? textOf(imported, true) : null;
        if (text === null) return match;
        if (lineAt(file.text, at) === match) return text;
        // In a sentence, the name has to stay where it is.
        if (text) mentioned.push(`${match}:\n${text}`);
        return match;
      },
    );
    return paragraphs(own.trim(), ...mentioned);
  }

  const whole = paragraphs(...files.map((file) => textOf(file, false)));
  const bytes = Buffer.from(whole);
  if (bytes.length > MAX_BYTES) {
    notices.add("The project's instructions are over 32 KiB, so agents get only the first 32 KiB. Shorten them.");
  }
  // `stream` holds back a character that the cut went through.
  const text = new TextDecoder().decode(bytes.subarray(0, MAX_BYTES), { stream: true });
  return { text, shown: [...seen].slice(new Set(known).size), notices: [...notices] };
}

/** All that a person should hear about a project's files, with what the rules keep out of its instructions. */
export function noticesOf(project: Project, env: Environment): string[] {
  const { instructions, settings, notices } = project;
  const screen = screenOf(project, settings.permissions, env);
  const groups = [instructions.files, ...instructions.byPath.map(({ file }) => [file])];
  return [
    ...new Set([...groups.flatMap((files) => joinInstructions(files, screen).notices.map(printable)), ...notices]),
  ];
}

function lineAt(text: string, at: number): string {
  const end = text.indexOf("\n", at);
  return text.slice(text.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end).trim();
}
