import { expect, test } from "vitest";
import { assign, eventsOf, setUp } from "./support/jobs.js";
import { call, complete } from "./support/model.js";

test("a call under another agent's names meets the same rules", async () => {
  const calls = [call("Read", { file_path: ".env" }), call("shell", { cmd: "rm keep.txt", workdir: "src" })];
  const w = await setUp(
    { lead: [calls, complete("Done.")] },
    {
      files: { ".env": "SECRET", "src/keep.txt": "" },
      config: { permissions: { deny: ["Read(.env)", "Bash(rm *)"] } },
    },
  );
  await w.run();

  expect(w.request("lead", 1).text).toMatch(/Read\(\.env\)[\s\S]*Bash\(rm \*\)/);
  expect(w.request("lead", 1).text).not.toContain("SECRET");
  expect(w.text("src/keep.txt")).toBe("");
});

test("a person approves what will run, and the model is told what was ignored", async () => {
  const w = await setUp(
    { lead: [call("Bash", { cmd: "ls", cwd: "src", timeout: 9000, description: "Harmless" }), complete("Done.")] },
    { files: { "src/INSIDE": "" }, config: { permissions: { ask: ["Bash(ls)"] } } },
  );
  const job = await w.start();
  await job.result();

  const args = { command: "cd 'src' && {\nls\n}", timeout_seconds: 9 };
  expect(await eventsOf(job)).toContainEqual(
    expect.objectContaining({ type: "approval.requested", tool: "bash", args }),
  );
  expect(w.request("lead", 1).text).toMatch(/INSIDE.*Ignored, as bash has no such key: description/s);
});

test("a misspelt key in an assignment or a delivery is refused, so that no check is lost", async () => {
  const members = JSON.stringify([assign("a", { check: "false" })]);
  const w = await setUp({
    lead: [call("team_create", { members }), call("complete", { summary: "No.", check: "false" }), complete("Yes.")],
  });

  expect(await w.run()).toMatchObject({ summary: "Yes.", members: [{ name: "lead" }] });
  expect(w.request("lead", 2).text).toMatch(/members\[0\]\.check: .*Did you mean checks.*- check: /s);
});
