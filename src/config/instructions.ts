import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { Refusal } from "../types/refusal.js";
import { readText } from "./files.js";
import { type Loading, tolerate } from "./loading.js";

const NAMES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];
const MAX_BYTES = 32 * 1024;
/** A fenced block, which is left as it is, or a line that imports a Markdown file. */
const FENCE_OR_IMPORT = /^```[\s\S]*?^```|^[ \t]*@(\S+\.md)[ \t]*$/gim;

/** One file for each folder from the repository's root down, root first, and no text twice. */
export function loadInstructions(loading: Loading): string {
  const [root = loading.dir] = loading.folders;
  const seen = new Set<string>();

  /** `undefined` for a file that is missing, empty or unfit. */
  function load(path: string): string | undefined {
    let result: string | undefined;
    tolerate(loading, () => {
      if (!existsSync(path)) return;
      const real = realpathSync(path);
      // Or a cloned repository could send any file of the user's to the model.
      if (relative(root, real).split(sep)[0] === "..") {
        throw new Refusal("outside_project", `${path}: it leads out of the repository. Copy the text in instead.`);
      }
      const text = readText(real, loading.settings.limits.fileBytes)?.trim();
      if (!text) return;
      const isNew = !seen.has(text);
      seen.add(text);
      const expand = (match: string, name?: string): string => (name && load(resolve(dirname(real), name))) ?? match;
      result = isNew ? text.replace(FENCE_OR_IMPORT, expand).trim() : "";
    });
    return result;
  }

  const texts = loading.folders.map((folder) =>
    NAMES.reduce<string | undefined>((found, name) => found ?? load(join(folder, name)), undefined),
  );
  const whole = texts.filter(Boolean).join("\n\n");
  if (Buffer.byteLength(whole) <= MAX_BYTES) return whole;

  loading.notices.add("The project's instructions are over 32 KiB, so agents get only the first 32 KiB. Shorten them.");
  // `stream` holds back a character that the cut went through.
  return new TextDecoder().decode(Buffer.from(whole).subarray(0, MAX_BYTES), { stream: true });
}
