import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { isFolder, readText, userFolder } from "./files.js";
import { parseOptionalFrontMatter, usableFields } from "./front-matter.js";
import { findFiles, type Loading, MARKDOWN_FILES, realPathWithin, tolerate, userFolderOf } from "./loading.js";

/** A file of instructions as it was read. Who may be shown it is decided later, for each member. */
export interface InstructionFile {
  /** How it was named, and where that leads. */
  path: string;
  real: string;
  text: string;
  /** By the word after the `@`. */
  imports: Map<string, InstructionFile>;
}

/** A file that is for only some of the paths under `folder`. */
export interface PathInstructions {
  file: InstructionFile;
  folder: string;
  globs: string[];
}

export interface Instructions {
  files: InstructionFile[];
  byPath: PathInstructions[];
}

export type Reading = Pick<Loading, "root" | "env" | "findings" | "settings">;

/** Of these, a folder's first one counts. */
const ALTERNATIVES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];
const ADDITIONS = [".claude/CLAUDE.md", "CLAUDE.local.md"];
/** As deep as Claude Code follows imports. */
const MAX_HOPS = 5;
/** Code, which is left as it is, or `@path` as a word of its own. The path is the second group. */
export const CODE_OR_IMPORT = /^[ \t]*(```|~~~)[\s\S]*?^[ \t]*\1|`[^`\n]*`|(?<![^\s(])@([^\s`]*[^\s`.,;:!?)])/gm;

const ruleSchema = z.object({
  // A comma inside braces belongs to its glob.
  paths: z.preprocess(
    (value) => (typeof value === "string" ? value.split(/,(?![^{]*\})/) : value),
    z.array(z.string()),
  ),
});

/** Those of each folder from the project's root down to where the job starts, root first. */
export function loadInstructions(loading: Loading): Instructions {
  const personal = join(userFolderOf(".claude", loading), "CLAUDE.md");
  if (existsSync(personal)) loading.findings.unused("Instructions from outside the project are not read", personal);
  const all = loading.folders.map((folder) => instructionsIn(folder, loading));
  return { files: all.flatMap(({ files }) => files), byPath: all.flatMap(({ byPath }) => byPath) };
}

export function instructionsIn(folder: string, reading: Reading): Instructions {
  const known = new Map<string, InstructionFile>();
  const load = (path: string): InstructionFile[] => readInstructions(path, reading, known, 0);
  const [first, ...others] = ALTERNATIVES.flatMap((name) => load(join(folder, name)));
  const files = [...(first ? [first] : []), ...ADDITIONS.flatMap((name) => load(join(folder, name)))];
  const imported = files.flatMap(({ imports }) => [...imports.values()]);
  for (const { path, text } of others) {
    const isCovered = text === "@AGENTS.md" || [...files, ...imported].some((file) => file.text === text);
    if (!isCovered) reading.findings.unused(`Only the first of ${ALTERNATIVES.join(", ")} in a folder is read`, path);
  }

  const byPath: PathInstructions[] = [];
  tolerate(reading, () => {
    const rules = findFiles(join(folder, ".claude/rules"), MARKDOWN_FILES, reading.findings).flatMap(load);
    for (const rule of rules) {
      const { head, body } = parseOptionalFrontMatter(rule.text, rule.path, ["paths"]);
      const { paths = [] } = usableFields(head, ruleSchema.partial(), reading.findings).fields;
      const [file, globs] = [{ ...rule, text: body }, paths.map((glob) => glob.trim()).filter(Boolean)];
      if (globs.length > 0) byPath.push({ file, folder, globs });
      else files.push(file);
    }
  });
  return { files, byPath };
}

/** Nothing for a file that is missing, empty or unfit. `known` lets files import each other. */
function readInstructions(
  path: string,
  reading: Reading,
  known: Map<string, InstructionFile>,
  hops: number,
): InstructionFile[] {
  const { root, env, findings, settings } = reading;
  if (!known.has(path) && existsSync(path) && !isFolder(path)) {
    tolerate(reading, () => {
      const real = realPathWithin(root, path);
      const text = readText(real, settings.limits.fileBytes)?.trim();
      if (!text) return;
      const file: InstructionFile = { path, real, text, imports: new Map() };
      known.set(path, file);
      for (const [, , name] of text.matchAll(CODE_OR_IMPORT)) {
        if (!name) continue;
        const target = resolve(
          dirname(real),
          name.replace(/^~(?=\/)/, () => userFolder(env)),
        );
        // Most such words that name no file are people or packages.
        if (!existsSync(target)) {
          if (/\.md$/i.test(name)) findings.unused(`@${name} names no file, so it stays as text`, path);
        } else if (hops >= MAX_HOPS && !known.has(target)) {
          findings.notice(`Left out ${realpathSync(target)}: imports are followed ${MAX_HOPS} files deep.`);
        } else for (const each of readInstructions(target, reading, known, hops + 1)) file.imports.set(name, each);
      }
    });
  }
  const file = known.get(path);
  return file ? [file] : [];
}
