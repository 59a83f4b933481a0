import { fromMarkdown } from "mdast-util-from-markdown";
import type { Party } from "../../store/squad-schema.js";

interface Node {
  type: string;
  url?: string;
  value?: string;
  children?: Node[];
}

const ADDRESS = /^mention:\/\/(agent|squad|user)\/([\w-]{1,64})$/i;
/** A line that opens very many lists or quotations at once. Their cost to parse is the square of their number. */
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])){24}.*/gm;

export function isSame(left: { type: string; id: string } | null, right: { type: string; id: string } | null): boolean {
  return left !== null && left.type === right?.type && left.id === right.id;
}

export function writeMention({ type, id }: Party, name: string): string {
  const label = name.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&]/g, "\\$&");
  return `[@${label}](mention://${type}/${id})`;
}

function startOf({ value = "", children }: Node): string {
  return children?.[0] ? startOf(children[0]) : value;
}

/** Whom a Markdown text mentions, in order and once each. Code and quotations are text. */
export function readMentions(markdown: string): Party[] {
  if (!/mention:/i.test(markdown)) return [];
  const found = new Map<string, Party>();
  const unread: Node[] = [fromMarkdown(markdown.replace(TOO_DEEP, ">"))];
  for (let node = unread.pop(); node; node = unread.pop()) {
    // A link that does not read as a mention must not wake anyone.
    const isNamed = node.type === "link" && startOf(node).startsWith("@");
    const [address, type, id] = (isNamed && ADDRESS.exec(node.url?.toLowerCase() ?? "")) || [];
    if (address) found.set(address, { type, id } as Party);
    else if (node.type !== "blockquote") unread.push(...(node.children ?? []).toReversed());
  }
  return [...found.values()];
}

export function isNote(body: string): boolean {
  return /^\s*\/note(\s|$)/i.test(body);
}
