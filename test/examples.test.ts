import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cliProject } from "./support/cli.js";
import { call, complete, write } from "./support/model.js";

const example = (name: string) => fileURLToPath(new URL(`../examples/${name}`, import.meta.url));
const run = (name: string, { dir, env }: { dir: string; env: Record<string, string> }) =>
  promisify(execFile)(process.execPath, [example(name)], { cwd: dir, env });

test("release-notes.mjs runs a graph of functions", async () => {
  const m = await cliProject({}, { git: true, files: { "a.txt": "a\n" } });

  expect((await run("release-notes.mjs", m)).stdout).toContain("notes: accepted. Listed 1 commits.");
  expect(m.read("RELEASE_NOTES.md")).toMatch(/^# Release notes\n\n- .+\n$/);
  expect(m.model.requests).toHaveLength(0);
});

test("triage.mjs gives the agent a tool, and gets output that fits the schema", async () => {
  const answer = (severity: string) => call("complete", { summary: "Rated.", output: { severity, file: "login.js" } });
  const m = await cliProject({ lead: [call("read_ticket", { id: 17 }), answer("dire"), answer("high")] });

  expect((await run("triage.mjs", m)).stdout).toBe('completed {"severity":"high","file":"login.js"}\n');
  expect(m.model.requests[1]?.text).toContain("holds a quote");
});

test("paging.yaml is a plan that runs", async () => {
  const m = await cliProject(
    {
      api: [write("src/page.js", "exports.limit = 20;\n"), complete("Paged.")],
      tests: [
        write("test/page.js", 'require("node:assert").ok(require("../src/page.js").limit);\n'),
        complete("Tested."),
      ],
      docs: [write("README.md", "# Paging\n"), complete("Described.")],
    },
    { files: { "package.json": '{"scripts": {"test": "node test/page.js"}}' } },
  );
  await m.exits(0, "run", "--plan", example("paging.yaml"));

  expect(await m.status()).toMatchObject({ status: "completed", checked: true });
});
