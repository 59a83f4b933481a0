import { realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import { z } from "zod";
import { nameKey } from "../types/name.js";
import { parseOptionalFrontMatter, usableFields } from "./front-matter.js";
import { type Loading, readEach, realPathWithin, type Source, sourcesOf } from "./loading.js";
import { wordSchema } from "./mcp-servers.js";

export interface Skill {
  name: string;
  description: string;
  /** The absolute path of its `SKILL.md`. */
  path: string;
  /** What a member must be able to read in order to use it. */
  folder: string;
  /** Who may start it: a model from its list, and a person as `/name`. */
  forModel: boolean;
  forPerson: boolean;
}

const FILE = /^skill\.md$/i;
/** Collections sort their skills into groups. */
const DEPTH = 6;

const skillSchema = z
  .object({
    name: wordSchema,
    description: wordSchema,
    "disable-model-invocation": z.boolean(),
    "user-invocable": z.boolean(),
  })
  .partial();

/** Keys of skills and commands by which Claude Code runs them differently. The others only describe. */
export const UNUSED_KEYS = ["allowed-tools", "model", "effort", "context", "agent", "hooks", "paths"];
export const PROMPT_KEYS = [...Object.keys(skillSchema.shape), ...UNUSED_KEYS, "argument-hint", "license", "metadata"];

/** The nearest come first, since a list may be cut. For one name the nearest wins. */
export function loadSkills(loading: Loading): Skill[] {
  const skills = new Map<string, Skill>();
  for (const source of sourcesOf(loading, "skills", [".claude", ".agents", ".muster"]).reverse()) {
    readEach(loading, source, { name: FILE, depth: DEPTH }, (text, path) => {
      const skill = readSkill(text, path, source, loading);
      const other = skills.get(nameKey(skill.name));
      if (!other) skills.set(nameKey(skill.name), skill);
      else if (realpathSync(other.path) !== realpathSync(path)) {
        loading.findings.unused(
          `The skill "${skill.name}" is taken from ${other.path}, not from others of that name`,
          path,
        );
      }
    });
  }
  return [...skills.values()];
}

function readSkill(text: string, path: string, source: Source, { root, findings }: Loading): Skill {
  const real = realpathSync(path);
  // A link to a skill that is kept elsewhere is common. One to any other file would show its first paragraph.
  if (source.owner && !FILE.test(basename(real))) realPathWithin(root, path);

  const { head, body } = parseOptionalFrontMatter(text, path, PROMPT_KEYS);
  const { fields, unfit, unknown } = usableFields(head, skillSchema, findings);
  for (const key of unknown.filter((each) => UNUSED_KEYS.includes(each))) {
    findings.unused(`A skill's key ${key} is not used`, path);
  }
  return {
    name: fields.name?.trim() || basename(dirname(path)),
    description: fields.description?.trim() || firstParagraph(body),
    path,
    // The sandbox pays for each folder with a mount.
    folder: real === path ? source.folder : dirname(path),
    forModel: !fields["disable-model-invocation"] && !unfit.includes("disable-model-invocation"),
    forPerson: fields["user-invocable"] ?? true,
  };
}

/** A title serves only if there is nothing else. */
function firstParagraph(body: string): string {
  const prose = body.replace(/^#+ .*$/gm, "").trim() || body.replace(/^#+ /gm, "");
  return (prose.split(/\n\s*\n/, 1)[0] ?? "").replace(/\s+/g, " ");
}
