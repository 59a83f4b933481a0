// Searching a workspace's issues through the API, with no socket in between.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { openLocalApi } from "../../dist/server/routes.js";
import { openStore } from "../../dist/store/open.js";
import { insertRows, statement } from "../../dist/store/statement.js";
import { searchKey } from "../../dist/types/name.js";
import { measure } from "../meter.mjs";

const WORDS = "login page timeout Überweisung retry cache 登录 ошибка export invoice upload session".split(" ");
const SEARCHES = 20;

const textOf = (n, length) => Array.from({ length }, (_, at) => WORDS[(n * 7 + at * at) % WORDS.length]).join(" ");

/** Copies the first issue, each time with other words and a comment's text. Requests would take minutes. */
async function fill(session, size) {
  const [first] = await session.run(
    statement((db) => db.selectFrom("issues").selectAll()),
    {},
  );
  const [rows, texts] = [[], []];
  for (let number = 2; number <= size; number++) {
    const [id, title, body] = [randomUUID(), textOf(number, 6), textOf(number, 40)];
    const comment = `${textOf(number, 20)}${number <= 11 ? " ZWÖLFENDER" : ""}`;
    const text = { workspaceId: first.workspaceId, issueId: id, agentId: null, originatorId: null };
    rows.push({ ...first, id, rootId: id, number, title, body });
    texts.push({ id, ...text, folded: searchKey(`#${number} ${title} ${body}`) });
    texts.push({ id: randomUUID(), ...text, folded: searchKey(comment) });
  }
  await insertRows(session, "issues", rows);
  await insertRows(session, "issueTexts", texts);
}

export async function issues({ dir, home, env, size, postgres }) {
  const api = await openLocalApi({ dir, home, env: { ...env, MUSTER_DATABASE_URL: postgres?.url } });
  const body = JSON.stringify({ title: "First", project: await api.project() });
  await api.send("/api/v1/issues", { method: "POST", headers: { "content-type": "application/json" }, body });
  const store = await openStore({ home, database: postgres?.url, clock: Date.now });
  await store.write((session) => fill(session, size));
  await store.close();

  // Only ten of the oldest issues match, so no search can stop early.
  async function search() {
    for (let n = 0; n < SEARCHES; n++) {
      const response = await api.send(`/api/v1/issues?q=${encodeURIComponent("zwölfender")}`, {});
      assert.equal((await response.json()).items.length, 10);
    }
  }
  await search();
  const figures = await measure(SEARCHES, search, postgres);
  await api.close();
  return figures;
}
