import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cliProject, member, until } from "./support/cli.js";
import { bash, call, complete, never, write } from "./support/model.js";
import { hasProgram } from "./support/needs.js";
import { inTerminal } from "./support/terminal.js";

/** The view ignores keys in the first moments of a request, so this waits as a reader would. */
const read = () => new Promise((done) => setTimeout(done, 600));

describe.skipIf(!hasProgram("tmux"))("on a terminal", () => {
  test("the view stays until a worktree job has ended, so that it can be applied", async () => {
    const build = bash("mkdir dist && cd dist && seq 20000 | xargs touch");
    const m = await cliProject(
      { lead: [[write("a.txt"), build], complete("Done.")] },
      { git: true, files: { ".gitignore": "dist/\n" } },
    );
    await inTerminal(m, ["run", "Go.", "--isolation", "worktree", "--approve", "all"]).shows("EXIT 0");
    expect((await m.status()).endedAt).not.toBeNull();
    await m.exits(0, "apply");
    expect(m.read("a.txt")).toBe("x\n");
  });

  test("approvals and questions are answered in the live view", async () => {
    const m = await cliProject(
      {
        lead: [
          bash("echo hi > a"),
          bash("echo hi > a"),
          call("ask_user", { question: "Which port?" }),
          complete("Done."),
        ],
      },
      { settings: { permissions: { ask: ["Bash(echo *)"] } } },
    );
    const terminal = inTerminal(m, ["run", "Go."]);
    await terminal.shows(/lead asks to use bash[\s\S]*command: echo hi > a/);
    await read();
    terminal.keys("n");
    await terminal.shows("Why not?");
    terminal.keys("Not yet", "Enter");
    await terminal.shows("Denied before: Not yet");
    await read();
    terminal.keys("y");
    await terminal.shows(/Which port\?\s+Your answer/);
    terminal.keys("8081", "Enter");

    await terminal.shows("EXIT 0");
    expect(m.read("a")).toBe("hi\n");
    expect(m.model.of("lead")[3]?.news).toContain("8081");
  });

  test("2,000 tasks fit the screen, and Ctrl-C parks them", async () => {
    const m = await cliProject({ "*": never });
    const tasks = Array.from({ length: 2000 }, (_, n) => member(`t${n}`));
    const terminal = inTerminal(m, ["run", ...m.plan({ members: [{ name: "a" }], tasks })], { columns: 70, rows: 15 });
    await until(() => expect(terminal.screen()).toMatch(/Job \S+ +● in progress[\s\S]*thinking[\s\S]*and 19\d\d more/));
    terminal.keys("C-c");

    await terminal.shows(/muster resume[\s\S]*EXIT 130/);
    expect(terminal.all().split("\n").length).toBeLessThan(40);
  });

  test("a spent budget leaves the view with 3, and NO_COLOR is honoured", async () => {
    const m = await cliProject({ lead: [write("a.txt"), complete("Done.")] });
    m.env.NO_COLOR = "1";
    const terminal = inTerminal(m, ["run", "Go.", "--max-tokens", "1000"]);
    await terminal.shows("EXIT 3");
    expect(terminal.all("-e")).not.toContain("\x1b");
  });

  test("a patch shows its escape sequences instead of sending them", async () => {
    const m = await cliProject({ lead: [write("a.txt", "\x1b[8mhidden\n"), complete("Done.")] });
    await m.exits(0, "run", "Go.");
    const terminal = inTerminal(m, ["diff"]);
    await terminal.shows("EXIT 0");
    expect(terminal.all()).toContain("+\\u001b[8mhidden");
  });

  test.each([
    ["y", true],
    ["n", false],
  ])("it asks before a project's hook runs: %s", async (key, runs) => {
    const files = { "muster.yaml": "hooks: { TaskCompleted: [touch hooked] }\n" };
    const m = await cliProject({ lead: [complete("Done.")] }, { files });
    const terminal = inTerminal(m, ["run", "Go."]);
    await terminal.shows(/touch hooked[\s\S]*Trust them\?/);
    terminal.keys(key);
    await terminal.shows("EXIT 0");
    expect(existsSync(join(m.dir, "hooked"))).toBe(runs);
  });
});
