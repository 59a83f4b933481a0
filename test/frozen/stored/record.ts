import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openMuster } from "../../../src/index.js";
import { until } from "../../support/cli.js";
import { putFiles } from "../../support/folders.js";
import { never } from "../../support/model.js";
import { serverProject } from "../../support/server.js";
import { dumpOf } from "./dump.js";
import { FILES, scriptWith, TOP } from "./script.js";

const { version } = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));

test(`stores a database of ${version}, and what the API said of it`, async () => {
  // In the past, so that its leases have lapsed by any machine's clock.
  vi.useFakeTimers({ now: Date.UTC(2025, 0, 1), toFake: ["Date"], shouldAdvanceTime: true });
  const settings = { sandbox: "off", permissions: { ask: ["Bash(touch *)"], allow: ["Bash(test *)"] } };
  const { api, model, top, home, env, person } = await serverProject(scriptWith(never), { files: FILES, settings });

  const { id } = await api.post("/jobs", { goal: "Write a.js." });
  const [approval] = (await api.settled(id)).approvals;
  await using muster = await openMuster({ dir: join(top, "other"), env });
  await (await muster.job(id)).approve(approval?.id ?? "");
  await until(async () => expect(await api.get(`/jobs/${id}`)).toMatchObject({ endedAt: expect.any(Number) }));

  const colleague = await person("member");
  const members = [{ type: "agent", id: (await api.post("/agents", { name: "coder" })).id, role: "the coder" }];
  const leaderId = (await api.post("/agents", { name: "chief" })).id;
  const squad = await api.post("/squads", { name: "Core", leaderId, members, instructions: "Keep it small." });
  const assignee = { type: "squad", id: squad.id };
  await colleague.post("/issues", { title: "Fix login", body: "It hangs.", assignee });
  await until(async () => expect(await api.get("/issues/1")).toMatchObject({ status: "in_review", openJobs: 0 }));
  const paths = [`/jobs/${id}`, "/issues/1", `/squads/${squad.id}`, "/agents", "/users"];
  const replies = await Promise.all(paths.map(async (path) => ({ path, reply: await api.get(path) })));

  await colleague.post("/issues", { title: "Fix logout", body: "It hangs too.", assignee });
  await until(() => expect(model.of("coder")).toHaveLength(4));

  putFiles(join(top, "other"), FILES);
  await muster.start({ goal: "Write b.js.", key: "half-done" });
  await until(() => expect([model.of("second").length, model.of("lead").at(-1)?.step]).toEqual([2, 1]));

  const save = (kind: string, text: string) =>
    writeFileSync(new URL(`${version}.${kind}`, import.meta.url), text.replaceAll(top, TOP));
  save("jsonl", replies.map((each) => `${JSON.stringify(each)}\n`).join(""));
  // Two runs are live, so this is what a crash would leave.
  const dump = dumpOf(join(home, "muster.db"))
    .replaceAll(/"host":"[^"]*"/g, '"host":"recorder"')
    .replaceAll(/"pid":\d+,"started":"[^"]*"/g, '"pid":1,"started":""');
  save("sql", dump);
});
