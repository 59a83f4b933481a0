import { basename, dirname } from "node:path";
import { z } from "zod";
import { nameKey } from "../types/name.js";
import { validate } from "./document.js";
import { parseFrontMatter } from "./front-matter.js";
import { type Loading, readEach, sourcesOf } from "./loading.js";

export interface Skill {
  name: string;
  description: string;
  /** The absolute path of its `SKILL.md`. */
  path: string;
}

const skillSchema = z.object({
  name: z.string().optional(),
  description: z.string(),
  "disable-model-invocation": z.boolean().optional(),
});
const KEYS = [...Object.keys(skillSchema.shape), "license", "metadata", "compatibility", "allowed-tools"];

export function loadSkills(loading: Loading): Skill[] {
  const skills = new Map<string, Skill>();
  for (const source of sourcesOf(loading, "skills", [".claude", ".agents", ".muster"])) {
    readEach(loading, source, { name: /^skill\.md$/i, depth: 3 }, (text, path) => {
      const fields = validate(parseFrontMatter(text, path, KEYS).head, skillSchema, "bad_skill");
      const name = fields.name?.trim() || basename(dirname(path));
      if (fields["disable-model-invocation"]) skills.delete(nameKey(name));
      else skills.set(nameKey(name), { name, description: fields.description.trim(), path });
    });
  }
  return [...skills.values()];
}
