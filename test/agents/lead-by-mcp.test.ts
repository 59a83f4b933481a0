import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { member } from "../support/cli.js";
import { complete, write } from "../support/model.js";
import { AGENTS } from "./agents.js";
import type { Line, ModelRequest } from "./model.js";
import { setUp } from "./project.js";

const { TEST_AGENTS = "", TEST_MUSTER = "" } = process.env;
const CLAUDE = join(
  TEST_AGENTS,
  `node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`,
);

const listsTools = ({ body }: ModelRequest) =>
  JSON.parse(body).tools.some(({ name }: { name: string }) => name === "mcp__muster__team_wait");

test("Claude Code starts a team through muster mcp, waits without polling, and reads the result", async () => {
  const members = [member("wall", { roots: ["wall.txt"] }), member("door", { depends_on: ["wall"] })];
  const moves = [
    { name: "mcp__muster__team_create", args: { goal: "Paint the room.", members } },
    { name: "mcp__muster__team_wait", args: {} },
  ];
  // Claude Code does not wait for its servers to start, and a model cannot call a tool that it has not been shown.
  const lead: Line = (request) =>
    listsTools(request)
      ? (moves.shift() ?? "The room is painted.")
      : sleep(1000, { name: "Read", args: { file_path: join(dir, "README.md") } });
  const { dir, env, model, builtInModel, status } = await setUp(
    { claude: Array(100).fill(lead) },
    {
      wall: [write("wall.txt", "blue\n"), complete("The wall is blue.", ["wall.txt"])],
      // Long enough for a wait that did not block to come back without this result.
      door: [() => sleep(12_000, complete("The door needs no paint."))],
    },
  );
  async function claude(...args: string[]) {
    const { login, quiet } = AGENTS.claude;
    const running = promisify(execFile)(CLAUDE, args, { cwd: dir, env: { ...env, ...quiet, ...login(model.url).env } });
    running.child.stdin?.end();
    return (await running).stdout;
  }

  await claude("mcp", "add", "muster", "--", process.execPath, TEST_MUSTER, "mcp");
  const said = await claude("-p", "Have a team paint the room.", "--allowedTools", "mcp__muster");

  expect(said).toContain("The room is painted.");
  const requests = model.of("claude").filter(listsTools);
  expect(requests).toHaveLength(3);
  expect(requests[2]?.body).toMatch(/is completed.*The wall is blue.*The door needs no paint/);
  expect(builtInModel.of("lead")).toEqual([]);
  expect(readFileSync(join(dir, "wall.txt"), "utf8")).toBe("blue\n");
  expect((await status()).status).toBe("completed");
});
