import { expect, test } from "vitest";
import { loadProject } from "../src/config/project.js";
import { briefingOf, readIssue } from "../src/issues/jobs/briefing.js";
import { FEEDBACK } from "../src/issues/jobs/prompts.js";
import { issueTools } from "../src/issues/jobs/tools.js";
import { find, get, openView } from "../src/issues/transaction.js";
import type { IssueJobRow } from "../src/store/squad-schema.js";
import { freshProject } from "./support/folders.js";
import { squadWorkspace } from "./support/squad.js";
import { storeOptions, testStore } from "./support/stores.js";

const withoutIds = (text: string) => text.replace(/[\da-f]{8}-[\da-f-]{27}/g, "ID");

test("what a leader and a worker are told", async () => {
  const store = await testStore(storeOptions());
  const { owner, core, chief, coder, tester, agent, person, start } = await squadWorkspace(store);
  const project = await loadProject(
    freshProject({ ".muster/skills/sql/SKILL.md": "---\ndescription: Queries.\n---\n" }),
  );
  const ann = await person("ann");
  const secret = await agent("secret", owner, { visibility: "private", description: "HIDDEN" });
  await owner.put(`/squads/${core.id}/members/${secret.id}`, { type: "agent" });
  await owner.put(`/squads/${core.id}/members/${ann.id}`, { type: "user", role: "signs off" });
  await owner.patch(`/squads/${core.id}`, { instructions: "Keep it small." });
  await owner.patch(`/agents/${tester.id}`, { archived: true });

  const id = await ann.open(core.party);
  const leader = await start(id, chief);
  await leader.say(id, `${coder.at} ${tester.at} Fix it.`);
  await leader.record();
  const worker = await start(id, coder);
  await worker.fail();
  const { goal } = await start(id, chief);

  await store.read(async (session) => {
    const view = openView(session, owner.actor.workspaceId);
    const briefing = async (jobId: string) =>
      briefingOf(view, (await find(view, "issueJobs", jobId)) as IssueJobRow, project);
    expect(withoutIds(await briefing(leader.jobId))).toMatchSnapshot("leader");
    expect(withoutIds(await briefing(worker.jobId))).toMatchSnapshot("worker");
    expect(
      withoutIds(
        await readIssue(
          view,
          await get(view, "issues", id),
          (await find(view, "issueJobs", leader.jobId)) as IssueJobRow,
        ),
      ),
    ).toMatchSnapshot("issue_read");
  });
  expect(withoutIds(`${worker.goal}\n---\n${goal}`)).toMatchSnapshot("goals");
});

test("the tools' descriptions", () => {
  const tools = Object.values(issueTools(() => Promise.reject())).flat();
  expect(tools.map(({ name, description }) => `${name}: ${description}`)).toMatchSnapshot();
});

test("what they are told of a pull request's feedback", () => {
  expect(FEEDBACK).toMatchSnapshot();
});
