import { posix } from "node:path";
import { analyse } from "../tools/gate/shell-parts.js";
import { HOLE, programOf } from "../tools/gate/shell-words.js";
import { innerOf } from "../tools/gate/wrappers.js";
import { DEFAULT_GOAL, followGoals, includesOf } from "./makefiles.js";

// What a check runs, as opposed to what it only examines. Where that cannot be told, a file counts as run: one too many
// only costs a review.

export interface Reach {
  files: Set<string>;
  /** The names of package scripts, in whichever package. */
  scripts: Set<string>;
  /** For each makefile, the targets and variables. */
  makefiles: Map<string, Set<string>>;
}

const named = (names: string): Set<string> => new Set(names.split(/\s+/));

/** Their operands are only read, or rewritten. */
const EXAMINERS =
  named(`[ [[ test cat head tail wc ls stat file du cmp diff comm sort uniq cut tr echo printf grep egrep
  fgrep rg sed awk jq yq xmllint md5sum sha1sum sha256sum shasum touch cp mv rm mkdir chmod git cd
  prettier eslint biome oxlint stylelint standard xo dprint tsc vue-tsc markdownlint markdownlint-cli2 cspell codespell
  vale ruff black isort flake8 pylint mypy pyright pyflakes pycodestyle py_compile compileall json.tool bandit yamllint
  gofmt goimports golangci-lint rustfmt clang-format clang-tidy cppcheck shellcheck shfmt hadolint actionlint rubocop
  sqlfluff taplo ktlint swiftlint cc gcc g++ clang javac rustc`);
const INTERPRETERS = /^((ba|da|z|k)?sh|source|\.|node|tsx|ts-node|python[\d.]*|ruby|perl|php)$/;
const PACKAGE_MANAGERS = named("npm pnpm yarn bun");
/** Their operands name package scripts. */
const SCRIPT_RUNNERS = named("run-s run-p npm-run-all npm-run-all2 turbo lerna nx concurrently");
/** They run the command that follows their options. */
const LAUNCHERS = /^((uv|poetry|pipenv|pdm|hatch) run|(npm|pnpm|yarn|bundle) (exec|x|dlx)|uvx|bunx|cross-env|c8|nyc) /;
const TASK_FILES = new Map([
  ["just", ["justfile", "Justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
  ["rake", ["Rakefile"]],
]);
/** The options whose value is code or configuration. */
const LOADS = /^(--(config(-file|-path)?|rcfile|project|require|import|loader|plugin|ignore-path)|-r)$/;

/** `read` gives a file of the workspace as text, or "" if there is none. */
export function reachOf(commands: string[], read: (path: string) => string): Reach {
  const reach: Reach = { files: new Set(), scripts: new Set(), makefiles: new Map() };
  const visited = new Set<string>();

  function visit(command: string, start: string): void {
    if (visited.has(`${start}\0${command}`) || visited.size > 2000) return;
    visited.add(`${start}\0${command}`);
    const { parts, openings, unsure } = analyse(command);
    const folders = new Set([start]);
    for (const { words } of parts) {
      const known = words.map((word) => word.replaceAll(HOLE, "$"));
      if (known[0] === "cd")
        for (const folder of [...folders].slice(-2)) folders.add(posix.join(folder, known[1] ?? ""));
      for (const folder of folders) visitProgram(known, folder);
    }
    if (!unsure) return;
    const all = [...parts.flatMap(({ words }) => words), ...openings.map(({ path }) => path)];
    for (const folder of folders) for (const word of all) run(word, folder);
  }

  function run(word: string, folder: string): void {
    for (const path of pathsOf(word, folder).filter((each) => !reach.files.has(each))) {
      reach.files.add(path);
      const text = read(path);
      if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text)) visit(text, folder);
    }
  }

  function visitProgram([name = "", ...args]: string[], folder: string): void {
    const program = programOf(name);
    const words = args.flatMap((arg) => (/^--[\w-]+=/.test(arg) ? arg.split(/=(.*)/s, 2) : [arg]));
    const valuesOf = (option: RegExp): string[] => words.filter((_, at) => option.test(words[at - 1] ?? ""));
    const operands = words.filter((word, at) => !word.startsWith("-") && !LOADS.test(words[at - 1] ?? ""));
    const runAll = (paths: string[]): void => {
      for (const path of paths) run(path, folder);
    };
    const launcher = LAUNCHERS.exec(`${program} ${args[0]} `)?.[1];

    if (name.includes("/")) run(name, folder);
    // A project's own script is given what it is to examine.
    if (name.includes("/") && !/(^|\/)\.?bin\/[^/.]+$/.test(name)) return;
    if (launcher) {
      const rest = args.slice(launcher.split(" ").length - 1);
      const first = rest.findIndex((word) => !/^-|^\w+=/.test(word));
      if (first >= 0) visitProgram(rest.slice(first), folder);
      if (first >= 0) runAll(rest.slice(first, first + 1));
    } else if (INTERPRETERS.test(program)) {
      const [module] = program.startsWith("python") ? valuesOf(/^-m$/) : [];
      const code = program.endsWith("sh") ? [] : valuesOf(program === "node" ? /^(-e|-p|--eval)$/ : /^-[ce]$/);
      runAll(valuesOf(LOADS));
      if (module) {
        run(`${module.replaceAll(".", "/")}.py`, folder);
        visitProgram(args.slice(args.indexOf(module)), folder);
      } else if (code.length > 0) {
        // Such code is the test itself, and what it loads is what it examines.
        runAll(code.flatMap((text) => text.match(/[\w./-]*(test|spec|check)[\w./-]*/g) ?? []));
      } else if (program === "node" && words.includes("--run"))
        for (const script of operands) runScript(script, folder);
      else if (program === "node" && words.includes("--test")) runAll(operands);
      else if (!/^(--check|-[cnl])$/.test(args[0] ?? ""))
        runAll(operands.slice(0, 1).flatMap((path) => [path, `${path}.js`]));
    } else if (PACKAGE_MANAGERS.has(program) || SCRIPT_RUNNERS.has(program)) {
      const own = args.includes("--") ? operands.filter((word) => args.indexOf(word) < args.indexOf("--")) : operands;
      for (const at of [".", ...valuesOf(/^(--prefix|--dir|--cwd|-C|-w|--workspace)$/)]) {
        for (const word of own)
          runScript(
            word.replace(/^npm:|^t$/, (all) => (all === "t" ? "test" : "")),
            posix.join(folder, at),
          );
      }
      if (program === "concurrently") for (const command of own) visit(command, folder);
      // These also start a dependency's program by its name.
      else if (program !== "npm" && !/^run/.test(own[0] ?? "run"))
        visitProgram(args.slice(args.indexOf(own[0] ?? "")), folder);
      else if (program === "bun") runAll(own);
    } else if (/^g?make$/.test(program)) {
      const [[at = "."], given] = [valuesOf(/^(-C|--directory)$/), valuesOf(/^(-f|--file)$/)];
      const goals = operands.filter((word) => word !== at && !given.includes(word) && !/=|^\d+$/.test(word));
      runMake(given.length > 0 ? given : ["GNUmakefile", "makefile", "Makefile"], goals, posix.join(folder, at));
    } else if (EXAMINERS.has(program) || /^(go (vet|fmt|build)|deno (fmt|lint|check))$/.test(`${program} ${args[0]}`)) {
      runAll(
        valuesOf(
          /^([ef]?grep|sed|awk|jq)$/.test(program)
            ? /^-f$/
            : program === "eslint"
              ? /^(-c|--config)$/
              : /^--(config|rcfile|project|plugin|ignore-path)/,
        ),
      );
    } else if (!innerOf([name, ...args])) runAll([...(TASK_FILES.get(program) ?? []), ...words]);
  }

  function runScript(pattern: string, folder: string): void {
    const scripts = scriptsOf(read(posix.join(folder, "package.json")));
    const [start = "", ...rest] = pattern.split("*");
    const names = rest.length > 0 ? Object.keys(scripts).filter((name) => name.startsWith(start)) : [pattern];
    for (const name of names.flatMap((each) => [`pre${each}`, each, `post${each}`])) {
      reach.scripts.add(name);
      if (typeof scripts[name] === "string") visit(scripts[name], folder);
    }
  }

  function runMake(given: string[], goals: string[], folder: string): void {
    const paths = new Set(given.map((path) => posix.join(folder, path)));
    for (const path of paths) for (const included of includesOf(read(path))) paths.add(posix.join(folder, included));
    const { names, commands } = followGoals([...paths].map(read).join("\n"), goals.length > 0 ? goals : [DEFAULT_GOAL]);
    for (const path of paths) reach.makefiles.set(path, new Set([...(reach.makefiles.get(path) ?? []), ...names]));
    for (const command of commands) visit(command, folder);
  }

  for (const command of commands) visit(command, ".");
  return reach;
}

function scriptsOf(manifest: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(manifest).scripts };
  } catch {
    return {};
  }
}

/** Any tail of `$PWD/ci/gate.sh` or `/work/app/gate.sh` may be the part inside the workspace. */
export function pathsOf(word: string, folder: string): string[] {
  if (!/^[/$~]/.test(word)) return [posix.join(folder, word.replace(/::.*/, ""))];
  return [...word.matchAll(/\/(?=(.+))/g)].flatMap(([, rest = ""]) => [
    posix.normalize(rest),
    posix.join(folder, rest),
  ]);
}
