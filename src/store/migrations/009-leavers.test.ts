import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { tempFolder } from "../../../test/support/folders.js";
import { openStore } from "../open.js";
import { statement } from "../statement.js";

const runs = statement((db) =>
  db
    .selectFrom("firings")
    .innerJoin("agents", "agents.id", "firings.agentId")
    .innerJoin("users", "users.id", "firings.originatorId")
    .select(["firings.id", "agents.name as agent", "users.name as person"])
    .orderBy("firings.seq"),
);

test("an older autopilot's runs learn whom they were meant for, which decides who sees them", async () => {
  const home = tempFolder();
  new Database(join(home, "muster.db"))
    .exec(readFileSync(new URL("../../../test/frozen/stored/0.1.0.sql", import.meta.url), "utf8"))
    .exec(`
      insert into agents (workspaceId, id, createdAt, name, description, ownerId, visibility, archived)
        select workspaceId, 'now', 0, 'successor', '""', id, 'workspace', 0 from users where role = 'owner';
      insert into autopilots (workspaceId, id, createdAt, name, projectId, ownerId, assigneeType, assigneeId, title, body, timeZone, enabled, seq)
        select workspaceId, 'rule', 0, 'Rule', projectId, originatorId, 'agent', 'now', '""', '""', 'UTC', 1, 2 from issues where number = 2;
      insert into firings (workspaceId, id, createdAt, autopilotId, seq, source, key, outcome, issueId)
        select workspaceId, 'fired', 0, 'rule', 1, 'click', 'a', 'fired', id from issues where number = 2 union all
        select workspaceId, 'skipped', 0, 'rule', 2, 'click', 'b', 'skipped', null from issues where number = 2;`)
    .close();

  const store = await openStore({ home, clock: Date.now });
  expect(await store.read((session) => session.run(runs, {})).finally(() => store.close())).toEqual([
    { id: "fired", agent: "chief", person: "member" },
    { id: "skipped", agent: "successor", person: "member" },
  ]);
});
