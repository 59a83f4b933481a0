import { expect, test } from "vitest";
import type { Cli } from "../cli.js";
import { buildProgram } from "../program.js";
import { parseConfigs } from "./configs.js";

const cli = { env: {}, program: "muster" } as Cli;
const options = buildProgram(cli).commands.find((each) => each.name() === "run")?.options ?? [];
const parse = (...given: string[]) => parseConfigs(cli, given, options);

test("a configuration's flags are read as `run` reads them", async () => {
  const [first, second] = await parse(
    `big one = --model=a/b --solo --check "npm test" --check 'test $X = 1; ls *' --max-time 2m --no-trust`,
    "plain=",
  );
  expect(first).toMatchObject({
    name: "big one",
    open: { model: "a/b", trust: false },
    start: { solo: true, checks: ["npm test", "test $X = 1; ls *"], maxTimeMs: 120_000 },
  });
  expect(JSON.stringify([second?.open, second?.start])).toBe('[{},{"backend":"auto"}]');
});

test.each([
  [["solo"], /"solo" is not a configuration/],
  [["--model=a/b"], /is not a configuration/],
  [["=--solo"], /is not a configuration/],
  [["a=", "A=--solo"], /Two configurations are named "A"/],
  [["a=--sollo"], /"a": unknown option '--sollo'\s+\(Did you mean --solo/],
  [["a=--max-time soon"], /"a": .*Give a time with its unit/],
  [["a=--check npm test"], /"test" is not a flag/],
  [["a=--check 'npm test"], /open quote/],
  [["a=--model $MODEL"], /outside single quotes/],
  [["a=--solo; rm x"], /outside single quotes/],
  [["a=--detach"], /--detach does not go with an evaluation/],
  [["a=--dir=.."], /--dir does not go/],
  [["a=--pr"], /--pr does not go/],
  [["a=--attempts 2 --pick ask"], /--pick ask does not go/],
  [["a=--attempts 2 --attempt b"], /cannot be used with/],
  [["a=--approve ask"], /--approve ask does not go/],
  [["a=--plan-first"], /Add --approve all/],
])("%j is refused", async (given, message) => {
  await expect(parse(...given)).rejects.toThrow(message);
});
