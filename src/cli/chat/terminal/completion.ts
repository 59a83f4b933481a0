import { execFile } from "node:child_process";
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from "@earendil-works/pi-tui";
import { literally } from "../../../types/text.js";
import { disarm } from "../../terminal/line.js";
import type { Chat } from "../chat.js";
import { COMMANDS } from "../commands.js";

/** For this long, what was read of the project is taken to be current. */
const FRESH_MS = 10_000;
/** Ranking takes longer than finding, so only this many matches are ranked. */
const MOST_RANKED = 2000;
const MOST_SHOWN = 30;

function cached<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let last: { at: number; value: Promise<Value> } | undefined;
  return () => {
    if (!last || Date.now() - last.at > FRESH_MS) last = { at: Date.now(), value: read() };
    return last.value;
  };
}

/** Those that git does not ignore, shortest first. */
async function filesIn(dir: string): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const args = ["--no-config", "--files", "--null", "--hidden", "--no-require-git", "--glob=!.git"];
  const listed = await new Promise<string>((done) =>
    execFile(rgPath, args, { cwd: dir, env: {}, maxBuffer: 2 ** 26, timeout: 5000 }, (_, stdout) => done(stdout)),
  );
  const paths = listed.split("\0").filter((path) => path && path === disarm(path));
  return paths.sort((left, right) => left.length - right.length);
}

/** The `/command` that a message begins with, or the `@word` that ends at the cursor. */
function tokenAt(lines: string[], row: number, column: number): string | undefined {
  const before = lines[row]?.slice(0, column) ?? "";
  return ((row === 0 && /^\/[^\s/]*$/.exec(before)) || /(?<=^|\s)@\S*$/.exec(before))?.[0];
}

/** Completes commands, members and files. */
export function completionFor(chat: Chat): AutocompleteProvider {
  const files = cached(() => filesIn(chat.dir));
  const project = cached(() => chat.project().catch(() => undefined));

  async function commands(token: string): Promise<AutocompleteItem[]> {
    const own = Object.entries(COMMANDS).map(([name, { help }]) => [name, help]);
    const others = [...((await project())?.commands ?? [])].map(([name, { isSkill }]) => [
      disarm(name),
      isSkill ? "a skill" : "the project's",
    ]);
    const items = [...own, ...others].map(([name, description]) => ({
      value: `/${name}`,
      label: `/${name}`,
      description,
    }));
    return items.filter(({ value }) => value.startsWith(token.toLowerCase()));
  }

  async function mentions(word: string, isFirst: boolean): Promise<AutocompleteItem[]> {
    const { names: members, lead } = chat.transcript;
    const names = isFirst ? [...members].filter((name) => name !== lead && name.startsWith(word)) : [];
    const letters = [...word].map((letter) => `[^${letter.replace(/[\\\]^]/, "\\$&")}]*${literally(letter)}`);
    const pattern = new RegExp(`^${letters.join("")}`, "i");
    const found = (await files()).filter((path) => pattern.test(path)).slice(0, MOST_RANKED);
    const paths = fuzzyFilter(found, word, String).slice(0, MOST_SHOWN);
    return [
      ...names.map((name) => ({ value: `@${name}`, label: name, description: "a member" })),
      ...paths.map((path) => ({ value: /\s/.test(path) ? `@"${path}"` : `@${path}`, label: path })),
    ];
  }

  return {
    async getSuggestions(lines, row, column) {
      const prefix = tokenAt(lines, row, column);
      if (!prefix) return null;
      const items = await (prefix.startsWith("/")
        ? commands(prefix)
        : mentions(prefix.slice(1), row === 0 && column === prefix.length));
      // With nothing left to complete, Enter sends.
      return items.length === 0 || items.some(({ value }) => value === prefix) ? null : { items, prefix };
    },
    applyCompletion(lines, cursorLine, cursorCol, { value }) {
      const token = tokenAt(lines, cursorLine, cursorCol) ?? "";
      // The list may be older than what has been typed.
      if (!token || (token.startsWith("/") && !value.startsWith(token.toLowerCase())))
        return { lines, cursorLine, cursorCol };
      const line = lines[cursorLine] ?? "";
      const before = `${line.slice(0, cursorCol - token.length)}${value} `;
      return {
        lines: lines.with(cursorLine, before + line.slice(cursorCol).trimStart()),
        cursorLine,
        cursorCol: before.length,
      };
    },
  };
}
