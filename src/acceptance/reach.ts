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

const CONFIGURES = /^--(config|rcfile|project|plugin|ignore-path)/;
const EXAMINING = /^(go (vet|fmt|build)|deno (fmt|lint|check)|cargo (fmt|clippy|check))$/;
const IN_PACKAGES = /^(-r|-w|-ws|-F|--recursive|--filter(=.*)?|(--)?workspaces?(=.*)?)$/;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

interface CommandLine {
  program: string;
  args: string[];
  /** The arguments, with `--option=value` as two. */
  words: string[];
  operands: string[];
  valuesOf(option: RegExp): string[];
}

function lineOf(name: string, args: string[]): CommandLine {
  const words = args.flatMap((arg) => (/^--[\w-]+=/.test(arg) ? arg.split(/=(.*)/s, 2) : [arg]));
  const isLoaded = (at: number): boolean => !PACKAGE_MANAGERS.has(name) && LOADS.test(words[at - 1] ?? "");
  const operands = words.filter((word, at) => !word.startsWith("-") && !isLoaded(at));
  const valuesOf = (option: RegExp): string[] => words.filter((_, at) => option.test(words[at - 1] ?? ""));
  return { program: programOf(name.replace(/(?<=\w)@[^/]*$/, "")), args, words, operands, valuesOf };
}

/**
 * `packages` are the folders to look in for a command that runs a script of every package. `read` gives a file of the
 * workspace as text, or "" if there is none.
 */
export function reachOf(commands: string[], packages: string[], read: (path: string) => string): Reach {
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
    for (const folder of folders) run(all, folder);
  }

  function run(words: string[], folder: string): void {
    for (const path of words.flatMap((word) => pathsOf(word, folder))) {
      if (reach.files.has(path)) continue;
      reach.files.add(path);
      const text = read(path);
      if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text)) {
        // A script often works from its own folder.
        for (const start of [folder, posix.dirname(path)]) visit(text, start);
      }
    }
  }

  function visitProgram([name = "", ...args]: string[], folder: string): void {
    const line = lineOf(name, args);
    const { program, words, valuesOf } = line;
    const launcher = LAUNCHERS.exec(`${program} ${args[0]} `)?.[1];
    if (name.includes("/")) run([name], folder);
    // A project's own script is given what it is to examine.
    if (name.includes("/") && !/(^|\/)\.?bin\/[^/.]+$/.test(name)) return;

    if (launcher) {
      const rest = args.slice(launcher.split(" ").length - 1);
      const inner = rest.slice(rest.findIndex((word) => !/^-|^\w+=/.test(word)));
      visitProgram(inner, folder);
      run(inner.slice(0, 1), folder);
    } else if (INTERPRETERS.test(program)) visitInterpreter(line, folder);
    else if (PACKAGE_MANAGERS.has(program) || SCRIPT_RUNNERS.has(program)) visitScripts(line, folder);
    else if (/^g?make$/.test(program)) visitMake(line, folder);
    else if (EXAMINERS.has(program) || EXAMINING.test(`${program} ${args[0]}`)) {
      const own = /^([ef]?grep|sed|awk|jq)$/.test(program) ? /^-f$/ : /^-c$/;
      run([...valuesOf(CONFIGURES), ...(/grep|sed|awk|jq|eslint/.test(program) ? valuesOf(own) : [])], folder);
    } else if (!innerOf([name, ...args])) run([...(TASK_FILES.get(program) ?? []), ...words], folder);
  }

  function visitInterpreter({ program, args, operands, valuesOf }: CommandLine, folder: string): void {
    const [module] = program.startsWith("python") ? valuesOf(/^-m$/) : [];
    const code = program.endsWith("sh") ? [] : valuesOf(program === "node" ? /^(-e|-p|--eval)$/ : /^-[ce]$/);
    const [script = ""] = operands;
    run(valuesOf(LOADS), folder);
    if (module) {
      run([`${module.replaceAll(".", "/")}.py`], folder);
      visitProgram(args.slice(args.indexOf(module)), folder);
    } else if (code.length > 0) {
      // Such code is the test itself, and what it loads is what it examines.
      run(code.join(" ").match(/[\w./-]*(test|spec|check)[\w./-]*/g) ?? [], folder);
    } else if (program === "node" && args.includes("--run")) runScript(script, folder);
    else if (program === "node" && args.includes("--test")) run(operands, folder);
    else if (!/^(--check|-[cnl])$/.test(args[0] ?? "")) {
      // The script may follow an option's value.
      const end = operands.findIndex((word) => /\.(\w*sh|[cm]?[jt]s|py|rb|pl|php)$/.test(word));
      run([script, `${script}.js`, ...operands.slice(0, end < 0 ? undefined : end + 1)], folder);
    }
  }

  function visitScripts({ program, args, operands, valuesOf }: CommandLine, folder: string): void {
    const own = operands.filter((word) => !args.includes("--") || args.indexOf(word) < args.indexOf("--"));
    const [first = "run"] = own;
    const isInAll = SCRIPT_RUNNERS.has(program) || args.some((arg) => IN_PACKAGES.test(arg));
    if (isInAll) for (const at of packages) for (const word of own) runScript(word, at);
    for (const at of [".", ...valuesOf(/^(--prefix|--dir|--cwd|-C|-w|--workspace)$/)]) {
      for (const word of own) runScript(word === "t" ? "test" : word.replace(/^npm:/, ""), posix.join(folder, at));
    }
    if (program === "concurrently") for (const command of own) visit(command, folder);
    if (program === "bun") run(own, folder);
    // These two also start a dependency's program by its name.
    if (/^(pnpm|yarn)$/.test(program) && first !== "run") visitProgram(args.slice(args.indexOf(first)), folder);
  }

  function runScript(pattern: string, folder: string): void {
    const scripts = scriptsOf(read(posix.join(folder, "package.json")));
    const [start = "", ...rest] = pattern.split(/\*|(?<=.)\$/);
    // A wildcard that is not quoted has become a `$`.
    const names = rest.length > 0 ? Object.keys(scripts).filter((name) => name.startsWith(start)) : [pattern];
    for (const name of names.flatMap((each) => [`pre${each}`, each, `post${each}`])) {
      reach.scripts.add(name);
      if (typeof scripts[name] === "string") visit(scripts[name], folder);
    }
  }

  function visitMake({ operands, valuesOf }: CommandLine, start: string): void {
    const [[at = "."], given] = [valuesOf(/^(-C|--directory)$/), valuesOf(/^(-f|--file)$/)];
    const goals = operands.filter((word) => word !== at && !given.includes(word) && !/=|^\d+$/.test(word));
    const folder = posix.join(start, at);
    const paths = new Set((given.length > 0 ? given : MAKEFILES).map((path) => posix.join(folder, path)));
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
