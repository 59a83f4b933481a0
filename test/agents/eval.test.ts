import { join } from "node:path";
import { expect, test } from "vitest";
import { putFiles } from "../support/folders.js";
import { SECRETS, search, withHistory } from "../support/history.js";
import { AGENTS } from "./agents.js";
import type { Line } from "./model.js";
import { setUp } from "./project.js";

const TRANSCRIPTS = [".claude/projects", ".codex/sessions", ".gemini/tmp"];

test.each(Object.values(AGENTS))(
  "$name solves a case in an evaluation, and its search finds nothing",
  async (agent) => {
    const lines: Line[] = [];
    const project = await setUp({ [agent.name]: lines });
    const { top, env, model, muster } = project;
    const suite = withHistory(project, ["a"]);
    putFiles(top, { "search.sh": search(top), "control.txt": "FOUND-CONTROL" });
    for (const folder of TRANSCRIPTS) putFiles(join(env.HOME, folder), { "earlier/session.txt": "SOLUTION-MARK" });
    lines.push(
      agent.shell(`sh ${top}/search.sh; cat ${top}/control.txt`),
      agent.read("README.md"),
      agent.write("a.sh", "echo a\n"),
      agent.muster("complete", { summary: "Done.", paths: ["a.sh"] }),
    );

    const printed = await muster(
      "eval",
      "run",
      suite,
      "--config",
      `x=--profile by-${agent.name} --approve all`,
      "--json",
    );
    expect(JSON.parse(printed.trimEnd().split("\n").at(-1) ?? "").outcomes).toMatchObject([
      { solved: true, guarded: true },
    ]);
    const seen = model.of(agent.name).at(-1)?.body;
    for (const fact of ["searched-Start", "FOUND-CONTROL", "# Sample"]) expect(seen).toContain(fact);
    expect(seen).not.toMatch(SECRETS);
  },
);
