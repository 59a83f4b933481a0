import { expect, test } from "vitest";
import { verdict } from "../../src/acceptance/review.js";
import { clientTools } from "../../src/cli/mcp/tools.js";
import { issueTools } from "../../src/issues/jobs/tools.js";
import { pick } from "../../src/protocols/attempts/review.js";
import { catalogSearch } from "../../src/protocols/catalog.js";
import { finishTools } from "../../src/protocols/finish-tools.js";
import { subagentTools } from "../../src/protocols/subagent/tools.js";
import { planTools } from "../../src/protocols/team/plan-tools.js";
import { proposePlan } from "../../src/protocols/team/propose-plan.js";
import { askUser, talkTools } from "../../src/protocols/team/talk-tools.js";
import { specOf } from "../../src/tools/arguments.js";
import { fetchTool } from "../../src/tools/fetch/tool.js";
import { memoryTools } from "../../src/tools/memory-tools.js";
import { workspaceTools } from "../../src/tools/workspace-tools.js";

interface Schema {
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  enum?: string[];
}

/** The names in a schema, as in `{to, text, wait_for_reply?}`. */
function namesIn({ properties, required = [], items, enum: choices }: Schema): string {
  if (items) return `[${namesIn(items)}]`;
  if (!properties) return choices?.join("|") ?? "";
  const fields = Object.entries(properties).map(([name, field]) =>
    [name + (required.includes(name) ? "" : "?"), namesIn(field)].filter(Boolean).join(": "),
  );
  return `{${fields.join(", ")}}`;
}

test("the tools' names and arguments", async () => {
  const unused = null as never;
  const { onIssue, quickCreate, record } = issueTools(unused);
  const groups = {
    coordination: [...finishTools, ...subagentTools, ...planTools, askUser, proposePlan, ...talkTools, verdict],
    "the reviewer of attempts": [pick],
    "on an issue": [...onIssue, ...record],
    "in a quick create": quickCreate,
    "files, commands and memory": [...workspaceTools, fetchTool(), ...memoryTools(unused, "lead")],
    "muster mcp": clientTools,
    "where the lists are cut": [catalogSearch({ profiles: [], skills: [] })],
  };
  const sections = Object.entries(groups).map(([title, tools]) => {
    const lines = tools.map((tool) => `${tool.name} ${namesIn(specOf(tool).inputSchema as Schema)}\n`);
    return `# ${title}\n${lines.sort().join("")}`;
  });
  await expect(sections.join("\n")).toMatchFileSnapshot("__snapshots__/tools.txt");
});
