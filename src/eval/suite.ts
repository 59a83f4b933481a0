import { posix } from "node:path";
import { dump } from "js-yaml";
import { z } from "zod";
import { toDocument, validate } from "../config/document.js";
import { readText } from "../config/files.js";
import type { Limits } from "../config/settings.js";
import { closedObject } from "../config/validation.js";
import { nameKey } from "../types/name.js";
import { type Place, Refusal } from "../types/refusal.js";

const text = z
  .string()
  .regex(/\S/, "is empty")
  .refine((value) => !value.includes("\0"), "holds a NUL character");
const commit = z
  .string()
  .regex(/^[^\s-][^\s]*$/, "is not a commit. Give its id, a tag or a branch")
  .refine((value) => !/\p{Cc}/u.test(value), "holds a control character");

const caseSchema = closedObject({
  name: text.describe("A short name, unique in the suite."),
  base: commit.describe("The commit that the agent starts from."),
  goal: text.describe("What the agent is asked to do."),
  solution: commit.optional().describe("A commit that solves the case. The hidden tests are taken from it."),
  tests: z.array(text).optional().describe("The hidden test files or folders, relative to the project."),
  test: text.optional().describe("The test command of this case, in place of the suite's."),
});

export const suiteSchema = closedObject({
  $schema: z.string().optional().describe("For editors; Muster ignores it."),
  test: text.optional().describe("A shell command that passes if a case is solved. {tests} stands for its test files."),
  timeout_seconds: z.number().positive().max(86_400).optional().describe("How long the test command may take."),
  hide: z.array(text).optional().describe("More files and folders that no agent may see, such as another clone."),
  cases: z.array(caseSchema).min(1, "is empty. Add a case, or find some with `muster eval mine`"),
});

export type WrittenCase = z.infer<typeof caseSchema>;

export interface Case extends WrittenCase {
  test: string;
  tests: string[];
}

export interface Suite {
  test?: string;
  timeoutSeconds?: number;
  hide: string[];
  cases: Case[];
  /** `file:line:col` of a place in it. */
  locate(place?: Place): string;
}

export function readSuite(path: string, limits: Limits): Suite {
  const source = readText(path, limits.fileBytes);
  if (source !== undefined) return parseSuite(source, path);
  throw new Refusal("no_suite", `There is no suite at ${path}. Check the path, or make one with \`muster eval mine\`.`);
}

export function parseSuite(source: string, file: string): Suite {
  const document = toDocument(source, file);
  const { test, timeout_seconds: timeoutSeconds, hide = [], cases } = validate(document, suiteSchema, "bad_suite");
  const names = new Set<string>();

  function checked(given: WrittenCase, index: number): Case {
    const fault = (key: Place, what: string): Refusal => {
      const place = ["cases", index, ...key];
      return new Refusal("bad_suite", `${document.locate(place)}: ${z.core.toDotPath(place)}: ${what}`);
    };
    const name = given.name.trim();
    if (names.has(nameKey(name))) throw fault(["name"], `another case is named ${JSON.stringify(name)}. Rename one.`);
    names.add(nameKey(name));
    const command = given.test ?? test;
    if (command === undefined) throw fault(["test"], "missing. Give the suite or this case a test command.");
    if (given.tests?.length && !given.solution) {
      throw fault(["solution"], "missing. Give the commit that the hidden tests are taken from.");
    }
    const tests = (given.tests ?? []).map((typed, at) => {
      const path = posix.normalize(typed.trim().replaceAll("\\", "/")).replace(/(.)\/$/, "$1");
      if (!/^(\/|\.\.?(\/|$))/.test(path)) return path;
      throw fault(["tests", at], `${JSON.stringify(typed)} is not inside the project. Give a path relative to it.`);
    });
    return { ...given, name, test: command, tests };
  }

  return { test, timeoutSeconds, hide, cases: cases.map(checked), locate: document.locate };
}

const HEADING = `# Each goal is a commit's message. Rewrite it to say what the hidden tests expect, without giving the solution away.
# Then: muster eval run THIS_FILE --config NAME=FLAGS
`;

/** The start of a new suite's text, up to where its cases go. */
export function suiteHeading(test: string, timeoutSeconds?: number): string {
  return `${HEADING}${dump({ test, ...(timeoutSeconds && { timeout_seconds: timeoutSeconds }) }, { lineWidth: -1 })}cases:\n`;
}

/** A suite's text with one more case at its end. What a person has written there stays as it is. */
export function withCase(source: string, added: WrittenCase, file: string): string {
  const indent = /^cases:.*\n(?:[ \t]*(?:#.*)?\n)*?( *)- /m.exec(source)?.[1] ?? "  ";
  const entry = dump([added], { lineWidth: -1 }).replace(/(?<=^|\n)(?=[^\n])/g, indent);
  const longer = `${source}${source.endsWith("\n") ? "" : "\n"}${entry}`;
  try {
    if (parseSuite(longer, file).cases.at(-1)?.name === added.name) return longer;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  const advice = 'Make "cases" its last key, with a "-" before each case, or give --out another file.';
  throw new Refusal("bad_suite", `No case can be added to the end of ${file}. ${advice}`);
}
