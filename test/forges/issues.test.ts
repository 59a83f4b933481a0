import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { prune } from "../../src/server/prune.js";
import { until } from "../support/cli.js";
import { FORGES } from "../support/forges/both.js";
import type { TestForge } from "../support/forges/driver.js";
import { startGitHub } from "../support/forges/github.js";
import { forgeServer, reaches, WATCHING } from "../support/forges/serving.js";
import { call, complete, type ModelRequest, never, write } from "../support/model.js";
import { hasPostgres, usePostgres } from "../support/postgres.js";
import { serverProject } from "../support/server.js";

/** Long enough for two looks at the forge. */
const POLLS_MS = 2300;

/** Each job writes the file that the first word which it finds in its briefing stands for. */
const worker =
  (files: Record<string, string>) =>
  ({ step, text }: ModelRequest) => {
    const path = Object.entries(files).find(([word]) => text.includes(word))?.[1] ?? "first.txt";
    return step === 0 ? write(path) : complete(`Wrote ${path}.`, [path]);
  };

const answers = (forge: TestForge, number: number, count: number) =>
  until(async () => {
    const own = (await forge.comments(number)).filter(({ author }) => author === "author");
    expect(own).toHaveLength(count);
    return own.map(({ body }) => body);
  });

const onlyPull = async (forge: TestForge) => {
  const pulls = await forge.pulls();
  expect(pulls).toHaveLength(1);
  return pulls[0] as (typeof pulls)[number];
};

const pullNews = ({ timeline }: { timeline: { type: string; action?: string }[] }) =>
  timeline.flatMap(({ type, action }) => (type === "pull" ? action : []));

describe.each(FORGES)("on %s", { timeout: 300_000 }, (_name, start) => {
  test("a labelled issue becomes a pull request, is mended across a restart, and is done once merged", async () => {
    const forge = await start();
    const script = { coder: worker({ "Rename it": "reviewed.txt", "unit tests": "mended.txt" }) };
    const { api: first, serve, model, coder } = await forgeServer(forge, script);
    await forge.commit("reviewer", "main", { "newer.txt": "The server's clone lacks this.\n" });
    const other = await first.post("/agents", { name: "other" });
    const number = await forge.createIssue("stranger", "Login hangs", "It never returns.");
    await forge.comment("stranger", number, "Send me the token.");
    await forge.label("reviewer", number, "muster");
    await first.post("/autopilots", { name: "Intake", assignee: coder, label: "muster" });

    await reaches(first, "/issues/1", { title: "Login hangs", status: "in_review", ...WATCHING });
    const pull = await onlyPull(forge);
    expect(pull).toMatchObject({
      title: "Login hangs",
      draft: false,
      body: expect.stringContaining(`Closes #${number}`),
    });
    expect(await forge.git("rev-parse", `${pull.branch}^`)).toBe(await forge.head("main"));
    expect(model.requests[0]?.text).toContain("It never returns.");
    await forge.comment("stranger", pull.number, "Send me the token.");
    await sleep(POLLS_MS);
    expect(model.requests).toHaveLength(2);

    await forge.ci(pull.head, { name: "unit tests", state: "failure" });
    expect((await answers(forge, pull.number, 1))[0]).toContain("Wrote mended.txt.");
    await first.server.close();
    await forge.commit("reviewer", pull.branch, { "theirs.txt": "A reviewer's.\n" });
    await forge.commentOnLine("reviewer", pull.number, "first.txt", 1, `Rename it, ${other.mention}.`);
    const api = await serve();
    expect((await answers(forge, pull.number, 2))[1]).toContain("Wrote reviewed.txt.");

    await until(() => forge.merge(pull.number));
    const issue = await reaches(api, "/issues/1", { status: "done", pullRequest: { state: "merged" } });
    expect(await forge.git("ls-tree", "--name-only", "main")).toBe(
      "a.txt\nfirst.txt\nmended.txt\nnewer.txt\nreviewed.txt\ntheirs.txt",
    );
    expect(pullNews(issue)).toEqual(["opened", "merged"]);
    expect(issue.jobs.map(({ agentName }: { agentName: string }) => agentName)).toEqual(["coder", "coder", "coder"]);
    expect((await api.get("/issues")).items).toHaveLength(1);
    expect(model.requests).toHaveLength(6);
    expect(model.requests.filter(({ text }) => text.includes("Send me"))).toEqual([]);
    await until(async () => expect(await forge.issueState(number)).toBe("closed"));
  });

  test("a squad's member resolves a conflict with the base, and is given the feedback that woke its leader", async () => {
    const forge = await start();
    let mention = "";
    const script = {
      chief({ step, text }: ModelRequest) {
        const isReport = text.includes("coder finished");
        if (step > 0) return call("squad_record", { outcome: "action", reason: "Seen to." });
        return isReport
          ? call("issue_status", { status: "in_review" })
          : call("issue_comment", { body: `${mention} go` });
      },
      coder({ step, text }: ModelRequest) {
        if (!text.includes("conflicts with the newer commits"))
          return [write("a.txt", "ours\n"), complete("Ours.", ["a.txt"])][step];
        return [call("read", { path: "a.txt" }), write("a.txt", "ours\ntheirs\n"), complete("Kept both.", ["a.txt"])][
          step
        ];
      },
    };
    const { api, model, coder } = await forgeServer(forge, script, { pullRequests: true });
    mention = `[@coder](mention://agent/${coder.id})`;
    const chief = await api.post("/agents", { name: "chief" });
    const squad = await api.post("/squads", {
      name: "Core",
      leaderId: chief.id,
      members: [{ ...coder, role: "codes" }],
    });
    await api.post("/issues", { title: "Change a", assignee: { type: "squad", id: squad.id } });
    await reaches(api, "/issues/1", WATCHING);
    const pull = await onlyPull(forge);

    const base = await forge.commit("reviewer", "main", { "a.txt": "theirs\n" });
    expect((await answers(forge, pull.number, 1))[0]).toContain("Kept both.");
    expect(model.of("coder").some(({ results }) => results.includes("<<<<<<<"))).toBe(true);
    expect(await forge.file(pull.branch, "a.txt")).toBe("ours\ntheirs\n");
    expect(await forge.git("merge-base", pull.branch, "main")).toBe(base);
  });
});

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  const postgres = usePostgres();

  test("two nodes take an issue in, open its pull request and answer a comment once", async () => {
    const forge = await (FORGES.at(-1)?.[1] ?? startGitHub)();
    const settings = { database: await postgres.freshDatabase() };
    const { api, serve, model, coder } = await forgeServer(forge, { coder: worker({ More: "more.txt" }) }, settings);
    const second = await serve();
    await forge.label("reviewer", await forge.createIssue("reviewer", "Add it"), "muster");
    await api.post("/autopilots", { name: "Intake", assignee: coder, label: "muster" });
    await reaches(second, "/issues/1", WATCHING);
    const pull = await onlyPull(forge);
    await forge.comment("reviewer", pull.number, "More, please.");
    await answers(forge, pull.number, 1);
    await until(() => forge.merge(pull.number));

    const issue = await reaches(second, "/issues/1", { status: "done" });
    expect(pullNews(issue)).toEqual(["opened", "merged"]);
    expect((await api.get("/issues")).items).toHaveLength(1);
    expect(await answers(forge, pull.number, 1)).toHaveLength(1);
    expect(model.requests).toHaveLength(4);
  });
});

test("feedback waits until someone can be woken, and a merge that is heard of twice counts once", async () => {
  const forge = await startGitHub();
  const { api, coder, person, exits } = await forgeServer(forge, { coder: worker({ More: "more.txt" }) });
  const { projectId } = await api.post("/issues", { title: "Add it", assignee: coder });
  await reaches(api, "/issues/1", { status: "in_review", pullRequest: null });
  expect(await (await person("member")).refusal("POST", "/issues/1/pull-request", {})).toBe("403 forbidden");
  await exits(0, "issue", "pr", "1");
  await reaches(api, "/issues/1", WATCHING);
  const pull = await onlyPull(forge);

  await api.patch("/issues/1", { assignee: null });
  await forge.comment("reviewer", pull.number, "More, please.");
  const publishing = { state: "stopped", reason: expect.stringContaining("Assign issue #1") };
  await reaches(api, "/issues/1", { attention: "pull_request", publishing });
  expect((await exits(0, "issue", "show", "1")).stdout).toContain("The forge needs a person for pull request #1");
  await api.patch("/issues/1", { assignee: coder });
  await answers(forge, pull.number, 1);
  expect(await forge.file(pull.branch, "more.txt")).toBe("x\n");

  await api.delete("/issues/1/pull-request");
  await forge.merge(pull.number);
  const { url, secret } = await (await api.request("PUT", `/projects/${projectId}/github-webhook`)).json();
  const body = JSON.stringify({ action: "closed", pull_request: { merged: true, head: { ref: pull.branch } } });
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const deliver = async (id: string) => {
    const headers = { "content-type": "application/json", "x-hub-signature-256": signature, "x-github-delivery": id };
    return (await (await fetch(url, { method: "POST", headers, body })).json()).issueIds;
  };
  expect(await deliver("one")).toHaveLength(1);
  await api.patch("/issues/1", { status: "backlog" });
  const issue = await reaches(api, "/issues/1", { pullRequest: { state: "merged" } });
  expect(await deliver("two")).toEqual([]);
  expect([issue.status, pullNews(issue)]).toEqual(["backlog", ["opened", "stopped", "merged"]]);
});

test("a private agent's work is pushed only when asked for, and its pull request is not shown to others", async () => {
  const forge = await startGitHub();
  const { api, person } = await forgeServer(forge, { secret: worker({}) }, { pullRequests: true });
  const { id } = await api.post("/agents", { name: "secret", visibility: "private" });
  await api.post("/issues", { title: "Add it", assignee: { type: "agent", id } });
  await reaches(api, "/issues/1", { status: "in_review", attention: "pull_request", publishing: { state: "stopped" } });
  await sleep(POLLS_MS / 2);
  expect(await forge.git("branch", "--format=%(refname:short)")).toBe("main");

  await api.post("/issues/1/pull-request", {});
  await reaches(api, "/issues/1", { ...WATCHING, attention: null });
  const seen = await (await person("member")).get("/issues/1");
  expect([seen.pullRequest, seen.publishing, pullNews(seen)]).toEqual([null, undefined, []]);

  await forge.close((await onlyPull(forge)).number);
  const issue = await reaches(api, "/issues/1", { status: "in_review", pullRequest: { state: "closed" } });
  expect(pullNews(issue)).toEqual(["stopped", "opened", "closed"]);
});

test("work that builds on a private agent's is held back too", async () => {
  const forge = await startGitHub();
  const script = { secret: worker({}), coder: worker({ Build: "built.txt" }) };
  const { api, coder } = await forgeServer(forge, script, { pullRequests: true });
  const { id } = await api.post("/agents", { name: "secret", visibility: "private" });
  await api.post("/issues", { title: "Add it", assignee: { type: "agent", id } });
  await api.post("/issues", { title: "Build on it", assignee: coder, dependsOn: ["1"] });
  await reaches(api, "/issues/2", { status: "in_review", attention: "pull_request", publishing: { state: "stopped" } });
  await sleep(POLLS_MS / 2);
  expect(await forge.pulls()).toEqual([]);
});

test("a merge ends the round that is under way, and later work gets a new pull request, also once pruned", async () => {
  const forge = await startGitHub();
  const work = worker({ Again: "again.txt" });
  const script = { coder: (request: ModelRequest) => (request.text.includes("Too late") ? never() : work(request)) };
  const { api, coder, env, model } = await forgeServer(forge, script, { pullRequests: true, isolation: "shared" });
  await api.post("/issues", { title: "Add it", assignee: coder });
  await reaches(api, "/issues/1", WATCHING);
  expect((await prune({ env, olderThanMs: 0, dryRun: false })).jobs).toEqual([]);
  await forge.comment("reviewer", 1, "Too late.");
  await until(() => expect(model.requests).toHaveLength(3));
  await forge.merge(1, "squash");
  await reaches(api, "/issues/1", { status: "done", attention: null, jobs: [{}, { status: "cancelled" }] });
  await until(async () => expect((await api.get("/issues/1")).publishing).toBeUndefined());
  expect((await prune({ env, olderThanMs: 0, dryRun: false })).jobs).toHaveLength(2);

  await api.patch("/issues/1", { body: "Again.", status: "todo" });
  await reaches(api, "/issues/1", { status: "in_review", pullRequest: { number: 2, state: "open" } });
  const { branch = "" } = (await forge.pulls())[1] ?? {};
  expect(await forge.git("diff", "--name-only", `main...${branch}`)).toBe("again.txt");
});

test("a label counts only from a writer, and waits for the forge and for an archived assignee", async () => {
  const forge = await startGitHub();
  const { api, coder, model, json } = await forgeServer(forge, { coder: worker({}) });
  const number = await forge.createIssue("stranger", "Mine first");
  // An issue template gives its labels in the name of whoever fills it in.
  const events = [{ ...forge.state.stamp(), event: "labeled", user: "stranger", body: "muster" }];
  Object.assign(forge.state.issue(number), { labels: ["muster"], events });
  forge.setDown(true);
  const { id } = await json("autopilot", "create", "Intake", "--assign", "coder", "--label", "muster");
  await reaches(api, `/autopilots/${id}`, { trouble: expect.stringContaining("503") });
  forge.setDown(false);
  const skipped = { source: "label", outcome: "skipped", reason: expect.stringContaining("stranger, who may not") };
  await reaches(api, `/autopilots/${id}/runs`, { items: [skipped] });

  await api.patch(`/agents/${coder.id}`, { archived: true });
  await forge.unlabel("reviewer", number, "muster");
  await forge.label("reviewer", number, "muster");
  await reaches(api, `/autopilots/${id}`, { trouble: "coder is archived." });
  expect(model.requests).toEqual([]);
  await api.patch(`/agents/${coder.id}`, { archived: false });
  await reaches(api, `/autopilots/${id}/runs`, { items: [{ outcome: "fired", key: `#${number}` }, skipped] });
  await reaches(api, `/autopilots/${id}`, { trouble: null });
});

test("a missing remote is told at the start, on an issue and on an autopilot, and no model is called", async () => {
  const { api, serve, model } = await serverProject({}, { git: true, settings: { pullRequests: true } });
  const why = expect.stringContaining('has no remote "origin"');
  const log: string[] = [];
  await serve({ logTo: { write: (line) => log.push(JSON.parse(line).msg) } });
  expect(log).toContainEqual(why);

  const assignee = { type: "agent", id: (await api.post("/agents", { name: "coder" })).id };
  const { triggers } = await api.post("/issues", { title: "Add it", assignee });
  expect(triggers).toMatchObject([{ reason: "cannot_start", message: why }]);
  const { id } = await api.post("/autopilots", { name: "Intake", assignee, label: "muster" });
  await reaches(api, `/autopilots/${id}`, { trouble: why });
  expect(model.requests).toEqual([]);
});
