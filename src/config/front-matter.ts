import { Refusal } from "../types/refusal.js";
import { type Document, toDocument } from "./document.js";

/** Splits Markdown into its YAML front matter and its body. `keys` are those that end a run-on description. */
export function parseFrontMatter(text: string, file: string, keys: string[]): { head: Document; body: string } {
  const match = /^(\s*)---[ \t]*(\n(?:.*?\n)??)---[ \t]*(?:\n|$)/s.exec(text);
  if (!match) {
    const advice = 'Start the file with a line "---", then name and description, then another line "---".';
    throw new Refusal("bad_front_matter", `${file}:1:1: no front matter. ${advice}`);
  }
  // The blank lines stay, so that line numbers are the file's own.
  const yaml = `${match[1]}${match[2]}`;
  const body = text.slice(match[0].length).trim();
  try {
    return { head: toDocument(quoteDescription(yaml, /^[\w-]+:/), file), body };
  } catch {
    // Generated descriptions run on over unindented lines such as `user: "…"`.
    return { head: toDocument(quoteDescription(yaml, new RegExp(`^(${keys.join("|")}):`)), file), body };
  }
}

/** People write descriptions as prose, with colons and `#` that YAML would refuse or cut off. */
function quoteDescription(yaml: string, nextKey: RegExp): string {
  const lines = yaml.split("\n");
  const start = lines.findIndex((line) => /^description:[ \t]+(?![|>][+\d-]*\s*(#|$))\S/.test(line));
  if (start < 0) return yaml;

  const next = lines.findIndex((line, at) => at > start && (nextKey.test(line) || line.startsWith("#")));
  const span = lines.slice(start, next < 0 ? undefined : next);
  const prose = span.join("\n").slice("description:".length).trim();
  if (/^(["']).*\1(\s+#.*)?$/s.test(prose)) return yaml;

  const quoted = `description: ${JSON.stringify(prose.replace(/\s*\n\s*/g, " "))}`;
  return lines.toSpliced(start, span.length, quoted, ...span.slice(1).fill("")).join("\n");
}
