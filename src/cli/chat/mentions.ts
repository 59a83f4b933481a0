import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { IMAGE_NAME } from "../../tools/image.js";
import { nameKey } from "../../types/name.js";

/** A word, in quotes or with escaped spaces, as a terminal pastes the path of a file that is dropped on it. */
const WORD = /(?<=^|\s)(@?)(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))/g;
/** A long paste is not searched for files. */
const MOST_CHARS = 20_000;

export interface Mentions {
  /** The member whose name the text began with. */
  to?: string;
  text: string;
  /** From the project's folder. */
  files: string[];
}

/** Finds whom a message is for, and what it attaches: each `@path` that exists, and each image by its whole path. */
export function readMentions(typed: string, dir: string, members: Iterable<string>, home = "~"): Mentions {
  const isFor = (member: string): boolean =>
    nameKey(typed.slice(0, member.length + 1)) === nameKey(`@${member}`) &&
    /^[:,]?\s+\S/.test(typed.slice(member.length + 1));
  const to = [...members].sort((left, right) => right.length - left.length).find(isFor);
  const text = to === undefined ? typed : typed.slice(to.length + 1).replace(/^[:,]?\s+/, "");

  const files = new Set<string>();
  for (const [, at, double, single, bare = ""] of text.length > MOST_CHARS ? [] : text.matchAll(WORD)) {
    const word = double ?? single ?? bare.replaceAll("\\ ", " ");
    for (const path of new Set([word, word.replace(/[.,;:!?)]+$/, "")])) {
      if (!path || (!at && !(/^~?\//.test(path) && IMAGE_NAME.test(path)))) continue;
      const absolute = resolve(dir, path.replace(/^~(?=\/)/, home));
      if (!exists(absolute)) continue;
      const inside = relative(dir, absolute) || ".";
      files.add(inside.startsWith("..") ? absolute : inside);
      break;
    }
  }
  return { to, text, files: [...files] };
}

function exists(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // A word may be too long for a path, or lead through a file.
    return false;
  }
}
