import { createRequire } from "node:module";
import { Markdown, type MarkdownTheme, setCapabilities } from "@earendil-works/pi-tui";
import { block, disarm } from "../../terminal/line.js";

// A link shows its address, so that its words cannot hide where it leads.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

/** Parsing and highlighting take more than linear time, so longer text is shown as it is. */
const MOST_CHARS = { markdown: 100_000, code: 20_000 };

/** The colour of each of the highlighter's classes. */
const COLOURS: Record<string, number> = {
  ...{ keyword: 35, literal: 35, built_in: 36, type: 36, attr: 36, name: 34, title: 34, section: 34 },
  ...{ string: 32, regexp: 32, addition: 32, deletion: 31, number: 33, comment: 90, meta: 90 },
};
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** What is used of highlight.js. Its own types would bring a browser's into the whole program. */
interface Highlighter {
  getLanguage(name: string): unknown;
  highlight(code: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

let highlighter: Highlighter | undefined;

/** Its grammars take a while to load, and many conversations show no code. */
function highlight(code: string, info = ""): string[] {
  const [language = ""] = info.split(/\s/);
  if (!language || code.length > MOST_CHARS.code) return code.split("\n");
  highlighter ??= createRequire(import.meta.url)("highlight.js/lib/common") as Highlighter;
  if (!highlighter.getLanguage(language)) return code.split("\n");

  const open: (number | undefined)[] = [];
  const html = highlighter.highlight(code, { language, ignoreIllegals: true }).value;
  const painted = html.replace(/<span class="(?:hljs-)?(\w*)[^"]*">|<\/span>|[^<\n]+/g, (piece, name?: string) => {
    if (name !== undefined) open.push(COLOURS[name] ?? open.at(-1));
    else if (piece === "</span>") open.pop();
    if (piece.startsWith("<")) return "";
    const text = piece.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
    return open.at(-1) ? `\x1b[${open.at(-1)}m${text}\x1b[39m` : text;
  });
  return painted.split("\n");
}

function themeOf(colour: boolean): MarkdownTheme {
  const style = (on: number, off: number) => (text: string) => (colour ? `\x1b[${on}m${text}\x1b[${off}m` : text);
  const [bold, dim, italic, cyan] = [style(1, 22), style(2, 22), style(3, 23), style(36, 39)];
  return {
    ...{ heading: bold, bold, italic, quote: italic, strikethrough: style(9, 29), underline: style(4, 24) },
    ...{ link: cyan, listBullet: cyan, linkUrl: dim, codeBlockBorder: dim, quoteBorder: dim, hr: dim },
    code: colour ? cyan : (text) => `\`${text}\``,
    codeBlock: String,
    // Code is often copied from the screen.
    codeBlockIndent: "",
    highlightCode: colour ? highlight : undefined,
  };
}

/** A model's words as rows of the screen. Whatever a terminal would obey is gone before they are parsed. */
export function renderMarkdown(text: string, width: number, colour: boolean): string[] {
  const lines = block(text, "").map(disarm);
  if (text.length > MOST_CHARS.markdown) return lines;
  const rows = new Markdown(lines.join("\n"), 0, 0, themeOf(colour)).render(width).map((row) => row.trimEnd());
  const first = rows.findIndex(Boolean);
  return rows
    .slice(first, rows.findLastIndex(Boolean) + 1)
    .map((row) => (row.includes("\x1b") ? `${row}\x1b[0m` : row));
}
