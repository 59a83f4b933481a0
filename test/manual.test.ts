import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, CommanderError } from "commander";
import ts from "typescript";
import { parse } from "unbash";
import { expect, test } from "vitest";
import type { Cli } from "../src/cli/cli.js";
import { buildProgram } from "../src/cli/program.js";
import { DEFAULT_LIMITS, defaultSettings } from "../src/config/defaults.js";
import { toDocument } from "../src/config/document.js";
import type { Findings } from "../src/config/findings.js";
import { readMarkdownProfile } from "../src/config/markdown-profile.js";
import { readPlan, toAssignment } from "../src/config/plan.js";
import { readSettingsFile } from "../src/config/settings-file.js";
import { readSuite } from "../src/eval/suite.js";
import { messageOf } from "../src/types/refusal.js";
import { anchorsOf, blocksIn, nodesOf, PAGES, ROOT, textOf } from "./manual/pages.js";
import { REGION, REGION_NAMES, refreshed } from "./manual/reference.js";
import { putFiles, tempFolder } from "./support/folders.js";

/** What is wrong with each example, by its place. There have to be examples. */
async function faultsIn<Example extends { place: string }>(examples: Example[], check: (each: Example) => unknown) {
  expect(examples.length).toBeGreaterThan(0);
  const faults: string[] = [];
  for (const example of examples) {
    try {
      await check(example);
    } catch (error) {
      faults.push(`${example.place}: ${messageOf(error)}`);
    }
  }
  return faults;
}

const regionsOf = (page: string) => [...textOf(page).matchAll(REGION)].map(([, , name]) => name);

test.each(PAGES.filter((page) => regionsOf(page).length > 0))("%s is current (npm run docs)", async (page) => {
  await expect(refreshed(textOf(page))).toMatchFileSnapshot(join(ROOT, page));
});

test("each generated table stands in one place", () => {
  expect(PAGES.flatMap(regionsOf).sort()).toEqual(REGION_NAMES.toSorted());
});

/** The arguments of each `muster` in a script, also in pipes and substitutions. */
function callsIn(script: string) {
  const calls: string[][] = [];
  // The replacer is only a way to visit every node.
  JSON.stringify(parse(script), (_, node) => {
    if (node?.type === "Command" && node.name?.value === "muster") {
      const words: { type: string; value: string }[] = node.suffix;
      calls.push(words.filter(({ type }) => type === "Word").map(({ value }) => value));
    }
    return node;
  });
  return calls;
}

/** Parses as the program does, and runs nothing. */
function tryParsing(args: string[], allowed: string[] = []) {
  const program = buildProgram({ env: {}, program: "muster" } as Cli);
  const disarm = (command: Command) => {
    command.configureOutput({ writeOut() {}, writeErr() {}, outputError() {} });
    if (command.commands.length === 0) command.action(() => {});
    command.commands.forEach(disarm);
  };
  disarm(program);
  const isChat = args.length === 0 || /^(-c|--(?!help$|version$))/.test(args[0] ?? "");
  try {
    program.parse(isChat ? ["chat", ...args] : args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && (error.exitCode === 0 || allowed.includes(error.code))) return;
    throw new Error(`muster ${args.join(" ")}: ${messageOf(error)}`);
  }
}

test("every command in an example is one that the program takes", async () => {
  const calls = blocksIn(PAGES, "sh", "console").flatMap(({ lang, value, place }) => {
    const script = lang === "sh" ? value : (value.match(/(?<=^\$ ).*/gm) ?? []).join("\n");
    return callsIn(script).map((args) => ({ args, place }));
  });
  expect(await faultsIn(calls, ({ args }) => tryParsing(args))).toEqual([]);
  expect(callsIn('x="$(muster status --json | jq .id)"')).toEqual([["status", "--json"]]);
  expect(() => tryParsing(["run", "goal", "--isolation", "branch"])).toThrow("Allowed choices");
});

test("every command and flag in a sentence exists", async () => {
  const calls = PAGES.flatMap((page) => nodesOf(page, "inlineCode"))
    .filter(({ value }) => /^muster [a-z-]/.test(value))
    .flatMap(({ value, place }) => callsIn(value.replace(/[[\]]/g, "")).map((args) => ({ args, place })));
  // A sentence may leave out a value, or put a name in its place.
  const lacks = ["help", "missingArgument", "optionMissingArgument", "missingMandatoryOptionValue", "invalidArgument"];
  const allowed = lacks.map((code) => `commander.${code}`);
  expect(await faultsIn(calls, ({ args }) => tryParsing(args, allowed))).toEqual([]);
});

test("every YAML example is valid as settings, a plan or a suite", async () => {
  const dir = tempFolder();
  const file = join(dir, "example.yaml");
  const faults = await faultsIn(blocksIn(PAGES, "yaml"), async ({ value }) => {
    putFiles(dir, { [file]: value });
    const keys = Object.keys(toDocument(value, file).value as object);
    if (keys.includes("cases")) return readSuite(file, DEFAULT_LIMITS);
    if (!keys.includes("goal")) return readSettingsFile(file, defaultSettings({}));
    const { members = [], tasks = [] } = (await readPlan(file, DEFAULT_LIMITS)).plan;
    for (const each of [...members, ...tasks]) if (each.goal) toAssignment(each, "person", DEFAULT_LIMITS, []);
  });
  expect(faults).toEqual([]);
});

test("every profile in an example loads without a notice", async () => {
  const refuse = (text: string) => expect.fail(text);
  const findings = { notice: refuse, unused: refuse } as unknown as Findings;
  // Front matter with `paths` is that of a project's rule.
  const profiles = blocksIn(PAGES, "markdown").filter(({ value }) => /^---\n(?!paths:)/.test(value));
  expect(await faultsIn(profiles, ({ value }) => readMarkdownProfile(value, "a.md", true, findings))).toEqual([]);
});

const linksOf = (page: string) =>
  nodesOf(page, "link", "image", "definition")
    .filter(({ url = "" }) => !/^[a-z]+:/.test(url))
    .map(({ url = "", place }) => {
      const [path, anchor] = url.split("#");
      return { place, anchor, target: path ? join(dirname(page), path) : page };
    });

test("every link leads to a file, and to a heading in it", async () => {
  const faults = await faultsIn(PAGES.flatMap(linksOf), ({ target, anchor }) => {
    if (!existsSync(join(ROOT, target))) throw new Error(`there is no ${target}`);
    if (anchor && !anchorsOf(target).includes(anchor)) throw new Error(`${target} has no #${anchor}`);
  });
  expect(faults).toEqual([]);
});

test("the contents name every page", () => {
  const named = ["README.md", "docs/README.md", ...linksOf("docs/README.md").map(({ target }) => target)];
  expect(PAGES.filter((page) => !named.includes(page))).toEqual([]);
});

test("the TypeScript examples fit the built package's types", () => {
  // An example may go on from an earlier one, which has opened Muster or started a job.
  const given = `import type { Job, Muster } from "muster-agents";
    declare global { const muster: Muster; const job: Job; }`;
  const examples = blocksIn(PAGES, "ts").map(({ place, value }) => [
    `${place.replace(/\W/g, "-")}.ts`,
    `${value}\nexport {};`,
  ]);
  const files = new Map([["given.ts", given], ...examples].map(([name = "", text]) => [join(ROOT, name), text]));
  const options: ts.CompilerOptions = {
    ...{ strict: true, noEmit: true, skipLibCheck: true, types: ["node"] },
    ...{ target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.NodeNext, lib: ["lib.esnext.d.ts"] },
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
  const faults = ts.getPreEmitDiagnostics(ts.createProgram([...files.keys()], options, host));
  expect(examples.length).toBeGreaterThan(0);
  expect(ts.formatDiagnostics(faults, host)).toBe("");
});
