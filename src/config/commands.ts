import { dirname, relative } from "node:path";
import { nameKey } from "../types/name.js";
import { head, listed, paragraphs } from "../types/text.js";
import { readText } from "./files.js";
import { parseOptionalFrontMatter } from "./front-matter.js";
import { type Loading, MARKDOWN_FILES, readEach, realPathWithin, sourcesOf } from "./loading.js";
import { nearest } from "./near-miss.js";
import { PROMPT_KEYS, type Skill, UNUSED_KEYS } from "./skills.js";

/** A prompt that a person calls as `/name`. Its file is read when it is called. */
export interface Command {
  name: string;
  path: string;
  isSkill: boolean;
}

/** `git/review.md` is `/git:review`, and also `/review` if nothing else is. A skill beats a command of its name. */
export function loadCommands(loading: Loading, skills: Skill[]): Map<string, Command> {
  const { root, findings } = loading;
  const found = skills.filter(({ forPerson }) => forPerson).map(({ name, path }) => ({ name, path, isSkill: true }));
  for (const source of sourcesOf(loading, "commands", [".claude", ".muster"]).reverse()) {
    readEach(loading, source, MARKDOWN_FILES, (text, path) => {
      if (source.owner) realPathWithin(root, path);
      const { head, body } = parseOptionalFrontMatter(text, path, PROMPT_KEYS);
      if (!body) return findings.notice(`Left out ${path}: it holds no prompt.`);
      for (const key of UNUSED_KEYS.filter((each) => Object.hasOwn(head.value ?? {}, each))) {
        findings.unused(`A command's key ${key} is not used`, path);
      }
      if (/(^|\s)!`/.test(body))
        findings.unused("A command's !`…` is not run first, and reaches the agent as text", path);
      found.push({
        name: relative(source.folder, path).slice(0, -".md".length).replaceAll("/", ":"),
        path,
        isSkill: false,
      });
    });
  }

  const commands = new Map<string, Command>();
  for (const command of found) {
    const other = commands.get(keyOf(command.name));
    if (other)
      findings.unused(`/${command.name} is taken from ${other.path}, not from others of that name`, command.path);
    else commands.set(keyOf(command.name), command);
  }
  for (const command of [...commands.values()]) {
    const short = keyOf(command.name.replace(/.*:/, ""));
    if (!commands.has(short)) commands.set(short, command);
  }
  return commands;
}

/** A name with spaces could not be called. */
function keyOf(name: string): string {
  return nameKey(name).replace(/\s+/g, "-");
}

/** The parts of a text such as `/review the parser`, with the command of that name if there is one. */
export function commandCalled(
  commands: Map<string, Command>,
  text: string,
): { name: string; command: Command | undefined; args: string } | null {
  const [, name, rest = ""] = /^\s*\/([^\s/]+)(?:\s(.*))?$/s.exec(text) ?? [];
  return name === undefined ? null : { name, command: commands.get(keyOf(name)), args: rest.trim() };
}

export function noSuchCommand(commands: Map<string, Command>, name: string): string {
  const meant = nearest(name, commands.keys());
  return `There is no command or skill /${head(name, 80)}${meant ? ` (did you mean /${meant}?)` : ""}.`;
}

export function knownCommands(commands: Map<string, Command>): string {
  const known = listed([...new Set(commands.values())].map(({ name }) => `/${keyOf(name)}`));
  return known ? `These exist: ${known}.` : "Commands are Markdown files in .muster/commands.";
}

/** A command's prompt. The arguments stand for `$ARGUMENTS`, or else follow it. */
export function promptOf({ path, isSkill }: Command, args: string, maxBytes: number): string {
  const { body } = parseOptionalFrontMatter(readText(path, maxBytes) ?? "", path, PROMPT_KEYS);
  return paragraphs(
    body.replaceAll("$ARGUMENTS", () => args),
    isSkill && `The files that this skill names are in ${dirname(path)}.`,
    !body.includes("$ARGUMENTS") && args,
  );
}
