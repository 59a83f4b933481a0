import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { answers, byModel, models, RIGHT } from "./support/attempts.js";
import { cliProject, until } from "./support/cli.js";
import { never } from "./support/model.js";
import { hasProgram } from "./support/needs.js";
import { serverProject } from "./support/server.js";
import { inTerminal } from "./support/terminal.js";

const git = true;
const TWO = { one: answers("right, once"), two: answers("right, twice") };
const ASK = ["run", "Answer.", "--check", RIGHT, "--attempt", "local/one", "--attempt", "local/two", "--pick", "ask"];

test("attempts outlive a kill -9, and `muster pick` ends the job", async () => {
  let isKilled = false;
  const two = (request: Parameters<typeof TWO.two>[0]) =>
    request.step === 1 && !isKilled ? never() : TWO.two(request);
  const m = await cliProject(byModel({ ...TWO, two }), { git });
  const { child, output, ended } = m.start(...ASK);
  await until(() =>
    expect([output.stdout, m.model.requests.length]).toEqual([expect.stringContaining("attempt-1  accepted"), 4]),
  );
  child.kill("SIGKILL");
  await ended;
  isKilled = true;

  const paused = (await m.exits(3, "resume")).stdout;
  expect(paused).toMatch(
    /These have passed: attempt-1, attempt-2[\s\S]*attempt-2 \(local\/two\)[\s\S]*pick ATTEMPT --job/,
  );
  expect([m.model.of("attempt-1").length, m.model.of("attempt-2").length]).toEqual([2, 3]);
  expect((await m.exits(2, "pick", "attempt-9")).stderr).toContain("Name one of attempt-1, attempt-2");
  expect((await m.exits(0, "pick", "2")).stdout).toMatch(/attempt-2 \(local\/two\) +✓ picked[\s\S]*A person picked it/);
  expect((await m.exits(0, "why", "attempt-1")).stdout).toMatch(/Runs as +local\/one\n +Picked +No, attempt-2 was/);
  await m.exits(0, "apply");
  expect(m.read("answer.txt")).toBe("right, twice\n");
});

test.skipIf(!hasProgram("tmux"))("the live view takes the pick by its number", async () => {
  const m = await cliProject(byModel(TWO), { git });
  const terminal = inTerminal(m, ASK);
  await terminal.shows("[1] attempt-1  [2] attempt-2  [n] none");
  // The view ignores keys in the first moments of a request.
  await sleep(600);
  terminal.keys("2");
  await terminal.shows(/Picked: attempt-2[\s\S]*EXIT 0/);
});

test("on a server, a member names only what the project offers, and picks only in a job of their own", async () => {
  const { api, person, git: runGit } = await serverProject(byModel(TWO), { git });
  const member = await person("member");
  const body = { goal: "Answer.", attempts: models("one", "two"), pick: "ask" };
  for (const refused of [body, { goal: "Answer.", escalate: ["claude"] }, { plan: body }])
    expect(await member.refusal("POST", "/jobs", refused)).toBe("403 forbidden");

  const { id } = await api.post("/jobs", body);
  expect((await api.settled(id)).approvals).toMatchObject([{ tool: "pick", choices: ["attempt-1", "attempt-2"] }]);
  expect(await member.refusal("POST", `/jobs/${id}/pick`, { attempt: "attempt-1" })).toBe("403 forbidden");
  await api.post(`/jobs/${id}/pick`, { attempt: "attempt-1" });
  expect(runGit("show", `${(await api.settled(id)).branch}:answer.txt`)).toBe("right, once");
  expect(await api.refusal("POST", `/jobs/${id}/pick`, { attempt: "attempt-2" })).toBe("409 conflict");
});
