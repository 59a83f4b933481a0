import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { lstat, mkdir, readdir, readFile, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { withLock } from "../types/lock.js";
import { Refusal } from "../types/refusal.js";
import { replaceFile } from "./files.js";

export type MemoryScope = "team" | "own";

export interface Note {
  key: string;
  /** `null` for a file that a person put there. */
  author: string | null;
  content: string;
}

export interface Memory {
  /** One line for each note, cut to fit a briefing. Empty if nothing is stored. */
  index(): Promise<string>;
  /** One line for each note, uncut. */
  list(scope?: MemoryScope): Promise<string[]>;
  read(scope: MemoryScope, key: string): Promise<Note>;
  /** Returns the key as it is stored. */
  write(scope: MemoryScope, note: Note & { author: string }): Promise<string>;
}

const NOTE_BYTES = 32 * 1024;
const NOTES = 200;
const INDEX_CHARACTERS = 4000;
const TITLE_CHARACTERS = 80;
const AUTHOR_CHARACTERS = 100;
/** Room for the line that names the author. */
const FILE_BYTES = NOTE_BYTES + 1024;
const STAMP = /^<!-- author: (.*) -->\r?\n/;

export function openMemory(folders: Record<MemoryScope, string>): Memory {
  async function read(scope: MemoryScope, given: string): Promise<Note> {
    const key = checkKey(given);
    const path = existsSync(folders[scope]) ? await resolveKey(folders[scope], key) : null;
    if (!path || !existsSync(path)) {
      throw new Refusal("no_such_note", `There is no note "${key}" in ${scope} memory. memory_list shows the keys.`);
    }
    if ((await stat(path)).size > FILE_BYTES) {
      throw new Refusal("note_too_large", `"${key}" is over ${NOTE_BYTES} bytes. Shorten or replace it.`);
    }
    const text = new TextDecoder().decode(await readFile(path));
    return { key, author: STAMP.exec(text)?.[1] ?? null, content: text.replace(STAMP, "") };
  }

  async function write(scope: MemoryScope, note: Note & { author: string }): Promise<string> {
    const key = checkKey(note.key);
    const bytes = Buffer.byteLength(note.content);
    if (bytes > NOTE_BYTES) {
      throw new Refusal(
        "note_too_large",
        `A note holds ${NOTE_BYTES} bytes, and this has ${bytes}. Shorten or split it.`,
      );
    }
    await mkdir(folders[scope], { recursive: true, mode: 0o700 });
    const path = await resolveKey(folders[scope], key);
    if (!existsSync(path) && (await keysIn(folders[scope])).length >= NOTES) {
      throw new Refusal(
        "memory_full",
        `The ${scope} memory already holds ${NOTES} notes. Rewrite one of them instead.`,
      );
    }
    const author = oneLine(note.author.replace(/[<>]/g, ""), AUTHOR_CHARACTERS);
    await replaceFile(path, `<!-- author: ${author} -->\n${note.content}`);
    return key;
  }

  async function list(only?: MemoryScope): Promise<string[]> {
    const lines: string[] = [];
    for (const scope of only ? [only] : (["team", "own"] as const)) {
      for (const key of await keysIn(folders[scope])) {
        lines.push(await read(scope, key).then(describe(scope), () => `- ${key} (${scope}): cannot be read`));
      }
    }
    return lines;
  }

  return {
    list,
    read,
    index: async () => withinBudget(await list()),
    // One at a time, so that calls made side by side cannot pass the limit together.
    write: (scope, note) => withLock(`memory ${folders[scope]}`, () => write(scope, note)),
  };
}

/** Moves all notes from one memory folder into another. One whose key is taken there gets a number. */
export function mergeMemory(from: string, to: string): void {
  if (!existsSync(from)) return;
  try {
    mkdirSync(to, { recursive: true, mode: 0o700 });
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const source = join(from, entry.name);
      if (entry.isDirectory()) {
        mergeMemory(source, join(to, entry.name));
        continue;
      }
      let target = join(to, entry.name);
      for (let n = 2; existsSync(target); n++) target = join(to, entry.name.replace(/(\.md)?$/i, `-${n}$1`));
      renameSync(source, target);
    }
    rmdirSync(from);
  } catch (error) {
    // Another process is moving the same notes.
    if (!["ENOENT", "ENOTEMPTY"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

async function keysIn(folder: string, under = ""): Promise<string[]> {
  if (!existsSync(folder)) return [];
  const keys: string[] = [];
  for (const entry of await readdir(join(folder, under), { withFileTypes: true })) {
    const key = under + entry.name;
    if (!isKey(key)) continue;
    if (entry.isDirectory()) keys.push(...(await keysIn(folder, `${key}/`)));
    else if (/\.md$/i.test(key)) keys.push(key);
  }
  return keys.sort();
}

function describe(scope: MemoryScope): (note: Note) => string {
  return ({ key, author, content }) => {
    const title = oneLine(/[^\s#].*/.exec(content)?.[0] ?? "", TITLE_CHARACTERS);
    const by = author ? `, by ${oneLine(author, AUTHOR_CHARACTERS)}` : "";
    return `- ${key} (${scope}${by}): ${title}`;
  };
}

function oneLine(text: string, limit: number): string {
  return [...text.replace(/[\p{Cc}\s]+/gu, " ").trim()].slice(0, limit).join("");
}

function withinBudget(lines: string[]): string {
  let used = 0;
  const shown = lines.filter((line) => {
    used += line.length + 1;
    return used <= INDEX_CHARACTERS;
  });
  const rest = lines.length - shown.length;
  return [...shown, ...(rest > 0 ? [`… and ${rest} more; memory_list shows them all.`] : [])].join("\n");
}

/** Short enough for a file name on any file system, also with `.md` added. */
const KEY_BYTES = 200;
const DEPTH = 4;
const PART = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_. -]*$/u;

/** Says what is allowed instead of listing tricks. Look-alikes of `.` and `/` are not letters or change under NFKC. */
function isKey(key: string): boolean {
  const parts = key.split("/");
  return (
    Buffer.byteLength(key.replace(/\.md$/i, "")) <= KEY_BYTES &&
    parts.length <= DEPTH &&
    parts.every((part) => PART.test(part) && !part.includes("..") && !/[. ]$/.test(part)) &&
    !/[./\\]/.test(key.replace(/[./]/g, "").normalize("NFKC"))
  );
}

/** The key as it is stored. A refusal never repeats it, since it would then reach other prompts and logs. */
function checkKey(key: string): string {
  if (isKey(key)) return /\.md$/i.test(key) ? key : `${key}.md`;
  throw new Refusal(
    "bad_key",
    `That key is not allowed. Use letters, digits, spaces, "-", "_" and single dots, in at most ${DEPTH} parts ` +
      `joined by "/" and ${KEY_BYTES} bytes, such as "testing/fixtures.md".`,
  );
}

/** The real path for a checked key in `folder`, which must exist. The file need not. */
async function resolveKey(folder: string, key: string): Promise<string> {
  const top = await realpath(folder);
  const parts = key.split("/");
  let path = top;
  for (const [at, part] of parts.entries()) {
    path = join(path, part);
    let stats = await lstat(path).catch(() => null);
    if (stats?.isSymbolicLink()) {
      path = await realpath(path).catch(() => "");
      if (!`${path}${sep}`.startsWith(`${top}${sep}`)) {
        throw new Refusal("bad_key", "That key names a link that is broken or leads out of memory. Use another key.");
      }
      stats = await lstat(path);
    }
    if (stats && !(at === parts.length - 1 ? stats.isFile() : stats.isDirectory())) {
      throw new Refusal("bad_key", "That key uses a note as a folder, or a folder as a note. Use another key.");
    }
  }
  return path;
}
