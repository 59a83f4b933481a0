import { z } from "zod";
import type { Skill } from "../config/skills.js";
import { defineTool, type Tool } from "../tools/tool.js";
import type { Profile } from "../types/profile.js";
import { head, lines } from "../types/text.js";
import { CATALOG } from "./catalog-text.js";

// The lists of profiles and skills in a member's instructions, and the search for what does not fit in them.

export interface Catalog {
  profiles: Pick<Profile, "name" | "description">[];
  skills: Skill[];
}

type Entry = { name: string; description: string; path?: string };

/** Two per cent of the window, at the usual four bytes a token. */
const BYTES_PER_WINDOW_TOKEN = 0.02 * 4;
/** A skill's description says when to use it, and its format allows this many characters. */
const WHOLE = { profiles: 300, skills: 1024 };
/** Where room is short, more names are worth more than longer descriptions. */
const SHORT = 100;
const MOST_FOUND = 10;

/** Both lists, within 2% of a window of so many tokens. `more` says how to find what is left out. */
export function listsOf(
  { profiles, skills }: Catalog,
  window: number,
  more: (count: number) => string = CATALOG.more,
): { profiles: string; skills: string; isCut: boolean } {
  const budget = Math.floor(window * BYTES_PER_WINDOW_TOKEN);
  const profilesIn = (bytes: number): List => listOf(CATALOG.profiles, profiles, WHOLE.profiles, bytes, more);
  const skillsIn = (bytes: number): List => listOf(CATALOG.skills, skills, WHOLE.skills, bytes, more);
  // Each has half, and whatever the other does not need.
  const first = profilesIn(Math.max(budget / 2, budget - Buffer.byteLength(skillsIn(Infinity).text)));
  const second = skillsIn(budget - Buffer.byteLength(first.text));
  return { profiles: first.text, skills: second.text, isCut: first.isCut || second.isCut };
}

interface List {
  text: string;
  isCut: boolean;
}

function listOf(title: string, entries: Entry[], chars: number, bytes: number, more: (count: number) => string): List {
  if (entries.length === 0) return { text: "", isCut: false };
  const whole = lines(title, ...entries.map((entry) => lineOf(entry, chars)));
  if (Buffer.byteLength(whole) <= bytes) return { text: whole, isCut: false };

  let room = bytes - Buffer.byteLength(lines(title, more(entries.length)));
  const shown = entries
    .map((entry) => lineOf(entry, SHORT))
    .filter((line) => {
      room -= Buffer.byteLength(line) + 1;
      return room >= 0;
    });
  const rest = entries.length - shown.length;
  return { text: lines(title, ...shown, rest > 0 && more(rest)), isCut: true };
}

function lineOf({ name, description, path }: Entry, chars: number): string {
  return `- ${name.replace(/\s+/g, " ")}${path ? ` (${path})` : ""}: ${head(description.replace(/\s+/g, " "), chars)}`;
}

/** For a member whose lists are cut. */
export function catalogSearch({ profiles, skills }: Catalog): Tool {
  return defineTool({
    name: "catalog_search",
    description: CATALOG.search,
    schema: z.object({ query: z.string().min(1).describe(CATALOG.query) }),
    effect: "read",
    access: () => [],
    async run({ query }) {
      const found = (title: string, entries: Entry[], chars: number): string => {
        const best = ranked(entries, query);
        const rest = best.length > MOST_FOUND && CATALOG.narrow(best.length - MOST_FOUND);
        const shown = best.slice(0, MOST_FOUND).map((entry) => lineOf(entry, chars));
        return best.length > 0 ? lines(title, ...shown, rest) : "";
      };
      const both = [found(CATALOG.profiles, profiles, WHOLE.profiles), found(CATALOG.skills, skills, WHOLE.skills)];
      return lines(...both) || CATALOG.nothing;
    },
  });
}

/** The entries that have any of the query's words, best first. A rare word counts for more, and so does a name. */
function ranked(entries: Entry[], query: string): Entry[] {
  const scored = entries.map((entry) => ({
    entry,
    name: wordsOf(entry.name),
    text: wordsOf(`${entry.name} ${entry.description}`),
    score: entry.name.toLowerCase() === query.trim().toLowerCase() ? Number.MAX_SAFE_INTEGER : 0,
  }));
  for (const word of new Set(wordsOf(query))) {
    // "postgres" should find "postgresql", but "go" not "algorithm".
    const matches = (other: string): boolean =>
      word.length > 3 || /\P{ASCII}/u.test(word) ? other.includes(word) : other === word;
    const having = scored.filter(({ text }) => text.some(matches));
    const rarity = Math.log(1 + entries.length / having.length);
    for (const each of having) each.score += each.name.some(matches) ? 3 * rarity : rarity;
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}+#]+/gu) ?? [];
}
