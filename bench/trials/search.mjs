// Searching a workspace's issues through the API, with no socket in between.
import assert from "node:assert/strict";
import { openLocalApi } from "../../dist/server/routes.js";
import { median } from "../meter.mjs";

const WORDS = "login page timeout Überweisung retry cache 登录 ошибка export invoice upload session".split(" ");
const SEARCHES = 21;

const textOf = (n, length) => Array.from({ length }, (_, at) => WORDS[(n * 7 + at * at) % WORDS.length]).join(" ");

export async function issues({ dir, home, env, size, postgres }) {
  const api = await openLocalApi({ dir, home, env: { ...env, MUSTER_DATABASE_URL: postgres?.url } });
  await api.project();
  async function call(path, body) {
    const init = body
      ? { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) }
      : {};
    const response = await api.send(`/api/v1${path}`, init);
    assert.ok(response.ok, path);
    return response.json();
  }
  for (let n = 1; n <= size; n++) {
    await call("/issues", { title: textOf(n, 6), body: textOf(n, 40) });
    await call(`/issues/${n}/comments`, { body: `${textOf(n, 20)}${n <= 10 ? " ZWÖLFENDER" : ""}` });
  }
  // Only the ten oldest issues match, so no search can stop early.
  const times = [];
  for (let n = 0; n < SEARCHES; n++) {
    const start = performance.now();
    assert.equal((await call(`/issues?q=${encodeURIComponent("zwölfender")}`)).items.length, 10);
    times.push(performance.now() - start);
  }
  await api.close();
  return { ms: median(times) };
}
