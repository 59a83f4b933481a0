// Enough of make's syntax to tell which parts of a makefile a goal depends on.

/** Stands for the goal of a bare `make`. */
export const DEFAULT_GOAL = "";

interface Entry {
  /** The targets or the variable that it defines. With none, it bears on every goal. */
  names: string[];
  text: string;
  isRule: boolean;
  /** A variable's value, or a rule's prerequisites. */
  value: string;
  recipe: string[];
}

const VARIABLE = /^(?:override\s+)?([\w.-]+)\s*[:+?!]*=(.*)/;
const RULE = /^([^\t:=][^:=]*?)\s*::?(?!=)([^;]*)(?:;(.*))?/;
const REFERENCE = /\$[({]([\w.-]+)[)}]/g;
const GLOBAL = /^(\.(?!PHONY)[A-Z_]+|SHELL|MAKEFLAGS)$/;

function entriesOf(makefile: string): Entry[] {
  const entries: Entry[] = [];
  for (const line of makefile.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/)) {
    const text = line.replace(/(^|\s)#.*/, "").trimEnd();
    const rule = entries.findLast(({ isRule }) => isRule);
    if (!text.trim()) continue;
    if (text.startsWith("\t") && rule) {
      rule.recipe.push(text.trim());
      continue;
    }
    const variable = VARIABLE.exec(text.trim());
    const [, names = "", value = "", first] = variable ?? RULE.exec(text) ?? [];
    const defined = names.split(/\s+/).filter((name) => name && !GLOBAL.test(name));
    entries.push({ names: defined, text, value, isRule: !variable && names !== "", recipe: first ? [first] : [] });
  }
  return entries;
}

function defaultOf(entries: Entry[]): string {
  return entries.find(({ isRule, names }) => isRule && /^[^.%]/.test(names[0] ?? "."))?.names[0] ?? "";
}

function defines({ names }: Entry, reached: Set<string>): boolean {
  const matches = (pattern: string, name: string): boolean => {
    const [start = "", end] = pattern.split("%");
    return end === undefined ? pattern === name : name.startsWith(start) && name.endsWith(end);
  };
  return names.some((pattern) => [...reached].some((name) => matches(pattern, name)));
}

export function includesOf(makefile: string): string[] {
  return [...makefile.matchAll(/^-?include\s+(.*)/gm)].flatMap(([, paths = ""]) => paths.trim().split(/\s+/));
}

/** The targets and variables that the goals lead to, and the commands of their recipes. */
export function followGoals(makefile: string, goals: string[]): { names: Set<string>; commands: string[] } {
  const entries = entriesOf(makefile);
  const values = new Map(
    entries.flatMap(({ isRule, names: [name], value }) => (isRule || !name ? [] : [[name, value]])),
  );
  const expand = (text: string, depth = 0): string =>
    text.replace(REFERENCE, (_, name) =>
      name === "MAKE" ? "make" : depth < 4 ? expand(values.get(name) ?? "", depth + 1) : "",
    );
  const names = new Set(goals.includes(DEFAULT_GOAL) ? [...goals, defaultOf(entries)] : goals);
  const [left, commands] = [new Set(entries), [] as string[]];
  for (let size = 0; size !== names.size; ) {
    size = names.size;
    for (const entry of [...left].filter((each) => defines(each, names))) {
      left.delete(entry);
      for (const [, name = ""] of [entry.value, ...entry.recipe].join(" ").matchAll(REFERENCE)) names.add(name);
      if (entry.isRule)
        for (const name of expand(entry.value)
          .split(/[\s|]+/)
          .filter(Boolean))
          names.add(name);
      commands.push(
        ...entry.recipe.map((line) =>
          expand(line)
            .replace(/^[@+\s-]+/, "")
            .replaceAll("$$", "$"),
        ),
      );
    }
  }
  return { names, commands };
}

/** The part of a makefile that bears on these targets and variables. */
export function partFor(makefile: string, names: Set<string>): string {
  const entries = entriesOf(makefile);
  const bearing = entries.filter((entry) => entry.names.length === 0 || defines(entry, names));
  return JSON.stringify([
    names.has(DEFAULT_GOAL) && defaultOf(entries),
    bearing.map(({ text, recipe }) => [text, recipe]),
  ]);
}
