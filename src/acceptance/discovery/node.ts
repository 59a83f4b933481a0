import { readdirSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { z } from "zod";
import { isFolder } from "../../config/files.js";
import { foldersDownTo } from "../../config/project-root.js";
import { parseYaml } from "../../config/yaml.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { type Candidate, type Folder, objectionTo, openFolder } from "./candidate.js";

type Scripts = Record<string, string>;

/** The usual names of each kind of script, the best first. */
const NAMES: [Candidate["kind"], string[]][] = [
  ["test", ["test", "test:run", "test:ci", "test:unit", "unit"]],
  ["lint", ["lint", "lint:check", "lint:ci", "check:lint", "test:lint", "eslint"]],
  ["types", ["typecheck", "type-check", "check-types", "check:types", "check:type", "test:types", "lint:types", "tsc"]],
];

const LOCK_FILES = {
  "pnpm-lock.yaml": "pnpm",
  "pnpm-workspace.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};

const PLACEHOLDER = /no test specified|^\s*(echo\b[^;&|]*|true|exit 0|:)?\s*(&&\s*exit \d)?\s*$/i;
/** These watch unless they believe that they run in CI. */
const WATCHES_BY_DEFAULT =
  /\bvitest(?=\s|$)(?![^;&|\n]*\s(run|--run)\b)|\b(react-scripts|craco|react-app-rewired) test\b/;
const RUNS_SCRIPTS =
  /\b(npm|pnpm|yarn|bun|nr|run-s|run-p|npm-run-all2?|concurrently|turbo|lerna|nx|node --run)\b([^;&|]*)/g;
const IN_PACKAGES = /\b(turbo|lerna|nx|workspaces?)\b|\s(-r|--recursive|--filter|-F|-ws?|-C|--prefix|--cwd)\b/;
/** Packages lie no deeper than this, as in `packages/scope/name`. */
const DEEPEST = 3;

const globs = z.array(z.string());
const manifestSchema = z.object({
  scripts: z.record(z.string(), z.string().catch("")).catch({}),
  packageManager: z.string().catch(""),
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
});

/** The package scripts, run with the project's own package manager. */
export function nodeChecks(folder: Folder): Candidate[] {
  if (!folder.has("package.json")) return [];
  const { scripts, workspaces } = manifestOf(folder);
  const manager = managerOf(folder);
  const packages = scriptsOfPackages(folder, workspaces);

  return NAMES.flatMap(([kind, names]) => {
    const own = scriptsNamed(
      kind === "types" && /^(vue-)?tsc\b/.test(scripts.check ?? "") ? [...names, "check"] : names,
      scripts,
    ).map((name): Candidate => {
      const command = name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`;
      if (PLACEHOLDER.test(scripts[name] ?? "")) return { kind, command, objection: "it is only a placeholder" };
      return candidateOf(kind, command, reachedFrom(name, scripts, packages));
    });
    const shared = names.find((name) => packages.some((each) => !PLACEHOLDER.test(each[name] ?? "")));
    const command = shared && inEveryPackage(manager, shared, folder);
    const reached = packages.flatMap((each) => (shared ? reachedFrom(shared, each, []) : []));
    const all = [...own, ...(command ? [candidateOf(kind, command, reached)] : [])];
    const best = all.findIndex(({ objection }) => !objection);
    if (best < 0) return all;
    // `test` may need a browser or a database, where `test:unit` does not.
    const others = own.slice(best + 1).filter(({ objection }) => !objection);
    return [...all.slice(0, best + 1), ...others.map((each) => ({ ...each, isFallback: true }))];
  });
}

/** Projects join the words of a name with a colon, a hyphen or an underscore. */
function scriptsNamed(names: string[], scripts: Scripts): string[] {
  const plain = (name: string): string => name.replace(/[-_]/g, ":");
  return names.flatMap((name) => Object.keys(scripts).filter((each) => plain(each) === plain(name)));
}

function candidateOf(kind: Candidate["kind"], command: string, reached: string[]): Candidate {
  const objection = objectionTo(reached);
  if (objection) return { kind, command, objection };
  return { kind, command: reached.some((text) => WATCHES_BY_DEFAULT.test(text)) ? `CI=true ${command}` : command };
}

function manifestOf(folder: Folder): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(folder.read("package.json").trim() || "{}"));
  } catch (error) {
    const cause = error instanceof z.ZodError ? "it holds no object" : messageOf(error);
    throw new Refusal("bad_syntax", `${join(folder.dir, "package.json")} cannot be read: ${cause}`);
  }
}

/** A package of a monorepo has its lock file at the top. */
function managerOf({ dir }: Folder): string {
  for (const folder of foldersDownTo(dir)
    .map((each) => openFolder(each, {}))
    .reverse()) {
    const declared = /^(npm|pnpm|yarn|bun)\b/.exec(manifestOf(folder).packageManager)?.[1];
    const manager = declared ?? Object.entries(LOCK_FILES).find(([name]) => folder.has(name))?.[1];
    if (manager) return manager;
  }
  return "npm";
}

function inEveryPackage(manager: string, script: string, folder: Folder): string | undefined {
  if (manager === "npm") return `npm run ${script} --workspaces --if-present`;
  if (manager === "pnpm") return `pnpm --recursive run ${script}`;
  if (manager !== "yarn") return undefined;
  const isModern = folder.has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(manifestOf(folder).packageManager);
  return isModern ? `yarn workspaces foreach --all run ${script}` : `yarn workspaces run ${script}`;
}

function scriptsOfPackages(folder: Folder, workspaces: string[]): Scripts[] {
  const pnpm = parseYaml(folder.read("pnpm-workspace.yaml"), join(folder.dir, "pnpm-workspace.yaml"));
  const patterns = [...workspaces, ...(z.object({ packages: globs }).safeParse(pnpm).data?.packages ?? [])];
  const plain = (pattern: string): string => pattern.replace(/^!?(\.\/)?|\/$/g, "");
  const wanted = patterns
    .filter((pattern) => !pattern.startsWith("!"))
    .map(plain)
    .filter(Boolean);
  const ignore = patterns
    .filter((pattern) => pattern.startsWith("!"))
    .map(plain)
    .filter(Boolean);
  const bases = new Set(wanted.map((pattern) => picomatch.scan(pattern).base));
  const paths = new Set([...bases].flatMap((base) => foldersUnder(folder.dir, base, DEEPEST)));
  const isPackage = picomatch(wanted, { ignore });
  return [...paths]
    .filter((path) => isPackage(path) && folder.has(join(path, "package.json")))
    .map((path) => manifestOf(openFolder(join(folder.dir, path), {})).scripts);
}

function foldersUnder(top: string, path: string, depth: number): string[] {
  if (!isFolder(join(top, path))) return [];
  const entries = depth === 0 ? [] : readdirSync(join(top, path), { withFileTypes: true });
  if (path !== "" && entries.some(({ name }) => name === "package.json")) return [path];
  const inner = entries.filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name));
  return [path, ...inner.flatMap(({ name }) => foldersUnder(top, join(path, name), depth - 1))];
}

/** The text of a script, of those that run around it, and of those that it runs, in the workspace's packages too. */
function reachedFrom(first: string, scripts: Scripts, packages: Scripts[]): string[] {
  const [names, texts] = [new Set([first, `pre${first}`, `post${first}`]), [] as string[]];
  for (const name of names) {
    const text = Object.hasOwn(scripts, name) ? (scripts[name] ?? "") : "";
    texts.push(text);
    for (const [call, , rest = ""] of text.matchAll(RUNS_SCRIPTS)) {
      const words = rest.split(/[\s"'=,]+/).map((word) => word.replace(/^(npm|pnpm|yarn):/, ""));
      const named = (among: Scripts): string[] =>
        Object.keys(among).filter((each) => words.some((word) => matches(word, each)));
      if (IN_PACKAGES.test(call)) {
        texts.push(...packages.flatMap((each) => named(each).flatMap((script) => reachedFrom(script, each, []))));
      } else for (const script of named(scripts)) names.add(script).add(`pre${script}`).add(`post${script}`);
    }
  }
  return texts;
}

/** Runners of several scripts take patterns: `lint:*`, or with pnpm, `/^lint:/`. */
function matches(word: string, script: string): boolean {
  const start = /^\/\^?([\w:-]*).*\/$/.exec(word)?.[1] ?? /^([\w:-]+)\*/.exec(word)?.[1];
  return start === undefined ? word === script : script.startsWith(start);
}
