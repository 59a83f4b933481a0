import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fromMarkdown } from "mdast-util-from-markdown";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** By their paths from the root. */
export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");

interface Node {
  type: string;
  value?: string;
  lang?: string | null;
  url?: string;
  children?: Node[];
  position?: { start: { line: number } };
}

const flatten = (node: Node): Node[] => [node, ...(node.children ?? []).flatMap(flatten)];
const parsed = new Map<string, Node[]>();

/** A page's Markdown nodes of some types, in order, each with its `file:line`. */
export function nodesOf(page: string, ...types: string[]) {
  if (!parsed.has(page)) parsed.set(page, flatten(fromMarkdown(textOf(page))));
  return (parsed.get(page) ?? [])
    .filter(({ type }) => types.includes(type))
    .map((node) => ({ ...node, value: node.value ?? "", place: `${page}:${node.position?.start.line}` }));
}

export const blocksIn = (pages: string[], ...languages: string[]) =>
  pages.flatMap((page) => nodesOf(page, "code")).filter(({ lang }) => languages.includes(lang ?? ""));

/** The anchors that GitHub gives to a page's headings. */
export function anchorsOf(page: string) {
  const names = nodesOf(page, "heading").map((heading) =>
    flatten(heading)
      .map(({ value }) => value ?? "")
      .join("")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier ? `${name}-${earlier}` : name;
  });
}
