import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { putFiles } from "../support/folders.js";
import { bash, complete, never, write } from "../support/model.js";
import { AGENTS } from "./agents.js";
import { gate, setUp } from "./project.js";

/** Past the minute after which MCP clients give up by default. */
const LONG_CALL_MS = 65_000;

test("all four and the built-in runner make one team, and each waits out a long call", async () => {
  const names = Object.keys(AGENTS);
  const scripts = Object.values(AGENTS).map(({ name, muster, write }) => [
    name,
    [
      muster("task", { name: `ask-${name}`, profile: "built-in", goal: "Choose.", roots: [], criteria: ["Chosen."] }),
      write(`${name}.txt`, `${name}\n`),
      muster("complete", { summary: `Painted by ${name}.`, paths: [`${name}.txt`] }),
    ],
  ]);
  const { runPlan, status, model, builtInModel, processes, dir } = await setUp(Object.fromEntries(scripts), {
    joiner: [bash(`cat ${names.map((name) => `${name}.txt`).join(" ")} > all.txt`), complete("Joined.", ["all.txt"])],
    "*": () => sleep(LONG_CALL_MS).then(() => complete("The colour is teal.")),
  });

  const painters = names.map((name) => {
    const file = `${name}.txt`;
    return { name, profile: `by-${name}`, goal: "Paint.", roots: [file], checks: [`grep -q ${name} ${file}`] };
  });
  const joiner = { name: "joiner", goal: "Join.", roots: ["all.txt"], checks: ["test -s all.txt"], depends_on: names };
  await runPlan(...painters, joiner).exitsWith(0);

  expect(readFileSync(join(dir, "all.txt"), "utf8")).toBe("claude\ncodex\nopencode\ngemini\n");
  const teammates = (await status()).members.filter(({ role }) => role === "teammate");
  expect(teammates.map(({ runner }) => runner).sort()).toEqual([...names, "model"].sort());
  for (const name of names) {
    expect(model.of(name).find(({ step }) => step === 1)?.body).toContain("The colour is teal.");
    expect(builtInModel.of("joiner")[0]?.text).toContain(`Painted by ${name}.`);
  }
  expect(processes()).toEqual([]);
});

test("Codex reviews what Claude Code writes, can change nothing, and has it mended", async () => {
  const { claude, codex } = AGENTS;
  const deliver = claude.muster("complete", { summary: "Painted.", paths: ["fence.txt"] });
  const { start, status, model, dir } = await setUp({
    claude: [claude.write("fence.txt", "crimson\n"), deliver, claude.write("fence.txt", "teal\n"), deliver],
    "codex.review": [
      codex.write("note.txt", "mine\n"),
      codex.read("fence.txt"),
      ({ body }) => codex.muster("verdict", { accept: !body.includes("crimson"), reason: "It must be teal." }),
    ],
  });
  putFiles(dir, {
    ".muster/agents/reviewer.md": "---\nname: reviewer\ndescription: d\nrunner: codex\n---\nBe strict.\n",
    "muster.yaml": 'reviewPaths: ["**"]',
  });
  await start("run", "Paint.", "--runner", "claude", "--check", "ls", "--trust").exitsWith(0);

  const { tasks, members } = await status();
  expect(tasks.find(({ name }) => name === "root")?.deliveries).toMatchObject([
    { verdict: "revise", review: { accept: false } },
    { verdict: "accepted", review: { accept: true }, changedPaths: ["fence.txt"] },
  ]);
  expect(members.filter(({ role }) => role === "reviewer").map(({ runner }) => runner)).toEqual(["codex", "codex"]);
  expect(model.of("codex.review").at(-1)?.body).toMatch(/Be strict\.[\s\S]*Your task is read-only/);
  expect(model.of("claude").find(({ step }) => step === 2)?.body).toContain("It must be teal.");
  expect([readFileSync(join(dir, "fence.txt"), "utf8"), existsSync(join(dir, "note.txt"))]).toEqual(["teal\n", false]);
});

test("Claude Code leads Codex, and has no process while it waits", async () => {
  const { claude, codex } = AGENTS;
  const painter = { name: "painter", profile: "by-codex", goal: "Paint.", roots: ["a.txt"], checks: ["test -s a.txt"] };
  const claudeIsUp = () => processes().some(({ command }) => command.includes("claude-agent"));
  const { start, status, model, builtInModel, processes, muster, dir } = await setUp({
    claude: [
      claude.muster("team_create", { members: [painter] }),
      "The painter is on it.",
      claude.muster("complete", { summary: "All painted.", paths: ["a.txt"] }),
    ],
    codex: [
      async () => {
        await run.until(() => !claudeIsUp());
        return codex.write("a.txt", "teal\n");
      },
      codex.muster("complete", { summary: "Painted in teal.", paths: ["a.txt"] }),
    ],
  });
  const run = start(
    "run",
    "Get it painted.",
    "--runner",
    "claude",
    "--check",
    "grep -q teal a.txt",
    "--approve",
    "all",
  );
  await run.exitsWith(0);

  const { summary, runs, branch } = await status();
  expect(summary).toBe("All painted.");
  expect(runs.filter(({ member }) => member === "lead")).toHaveLength(2);
  expect(model.of("claude").find(({ step }) => step === 2)?.body).toContain("Painted in teal.");
  expect(model.of("claude").at(-1)?.body).not.toContain("cut your last turn short");
  expect(builtInModel.requests).toEqual([]);
  if (branch) await muster("apply");
  expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("teal\n");
});

test("Claude Code, Codex and the built-in runner race, and only the one whose check passes lands", async () => {
  const { claude, codex } = AGENTS;
  const refused = gate();
  const deliver = claude.muster("complete", { summary: "Painted in crimson.", paths: ["fence.txt"] });
  const { start, status, model, builtInModel, processes, muster, dir } = await setUp(
    {
      claude: [
        claude.write("fence.txt", "crimson\n"),
        deliver,
        () => {
          refused.open();
          return never();
        },
      ],
      codex: [
        codex.write("fence.txt", "teal\n"),
        async () => {
          await refused.opened;
          await run.until(() => builtInModel.of("attempt-3").length === 2);
          return codex.muster("complete", { summary: "Painted in teal.", paths: ["fence.txt"] });
        },
      ],
    },
    { "attempt-3": [write("fence.txt", "ochre\n"), never] },
  );
  const contenders = ["by-claude", "codex", "local/scripted"].flatMap((name) => ["--attempt", name]);
  const run = start("run", "Paint.", ...contenders, "--check", "grep -q teal fence.txt", "--approve", "all");
  await run.exitsWith(0);

  const { summary, tasks, members } = await status();
  expect(members.map(({ runner }) => runner)).toEqual(["claude", "codex", "model"]);
  expect(tasks.map((task) => task.status)).toEqual(["completed", "cancelled", "completed", "cancelled"]);
  expect(summary).toBe("Painted in teal.");
  expect(model.of("claude").at(-1)?.body).toContain("grep -q teal fence.txt` failed");
  expect(await muster("diff", "--task", "attempt-1")).toContain("+crimson");
  expect(await muster("diff", "--task", "attempt-3")).toContain("+ochre");
  expect(processes()).toEqual([]);
  await muster("apply");
  expect(readFileSync(join(dir, "fence.txt"), "utf8")).toBe("teal\n");
});

test("Codex takes over what the built-in runner has failed, with the findings and the files", async () => {
  const { codex } = AGENTS;
  const { start, status, model, dir } = await setUp(
    {
      codex: [
        codex.read("fence.txt"),
        codex.write("gate.txt", "teal\n"),
        codex.muster("complete", { summary: "Mended.", paths: ["gate.txt"] }),
      ],
    },
    { lead: ({ step }) => (step === 0 ? write("fence.txt", "ochre\n") : complete("Painted.")) },
  );
  const check = "test -f gate.txt || { echo NO-GATE-$((6 * 7)); exit 1; }";
  await start("run", "Paint.", "--escalate", "codex", "--check", check, "--approve", "all").exitsWith(0);

  expect(model.of("codex")[0]?.body).toContain("NO-GATE-42");
  expect(model.of("codex")[1]?.body).toContain("ochre");
  expect((await status()).tasks[0]?.deliveries.at(-1)).toMatchObject({
    version: 2,
    changedPaths: ["fence.txt", "gate.txt"],
  });
  expect(readFileSync(join(dir, "gate.txt"), "utf8")).toBe("teal\n");
});
