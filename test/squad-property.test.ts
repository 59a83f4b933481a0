import fc from "fast-check";
import { expect, test } from "vitest";
import type { Issue, IssueJob } from "../src/server/wire.js";
import { squadWorkspace } from "./support/squad.js";
import { describeStores, testStore } from "./support/stores.js";

type Workspace = Awaited<ReturnType<typeof squadWorkspace>>;
type Run = Awaited<ReturnType<Workspace["run"]>>;

const KINDS = [
  ...["say", "say", "say", "start", "start", "start", "agentSays", "agentSays", "end", "end"],
  ...["edit", "edit", "delegate", "move", "assign", "archive", "click"],
] as const;
const step = fc.tuple(
  fc.constantFrom(...KINDS),
  fc.nat(99),
  fc.nat(99),
  fc.subarray([0, 1, 2, 3, 4, 5], { maxLength: 2 }),
);
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

const pick = <Item>(items: Item[], n: number) => items[n % items.length] as Item;
const isActive = ({ status }: IssueJob) => status === "queued" || status === "in_progress";

async function play(workspace: Workspace, steps: Step[]) {
  const { owner, chief, coder, tester, core } = workspace;
  const [keeper, outsider] = [await workspace.person("keeper"), await workspace.person("outsider")];
  const secret = await workspace.agent("secret", keeper, { visibility: "private" });
  const vault = await keeper.post("/squads", { name: "Vault", leaderId: secret.id, members: [coder.party] });
  const rule = await keeper.post("/autopilots", { name: "Rule", assignee: { type: "squad", id: vault.id } });
  const people = [owner, keeper, outsider];
  const parties = [chief, coder, tester, secret, core, { at: vault.mention, party: { type: "squad", id: vault.id } }];
  const ids = [await outsider.open(core.party), await keeper.open(coder.party)];
  const running = new Map<string, Run & { job: IssueJob }>();
  const goals = new Map<string, string>();
  const edited = new Set<string>();
  let issues: Issue[] = [];
  let serial = 0;

  const jobs = () => issues.flatMap((issue) => issue.jobs);
  const comments = () => issues.flatMap(({ timeline }) => timeline.filter((entry) => entry.type === "comment"));
  const text = (mentions: number[]) => `Word${++serial}. ${mentions.map((n) => parties[n]?.at).join(" ")}`;

  async function look() {
    issues = [];
    for (const id of ids) issues.push(await owner.issue(id));
    for (const { jobs } of issues) {
      const active = jobs.filter(isActive).map(({ agentId }) => agentId);
      expect(active, "an agent has one active job on an issue").toEqual([...new Set(active)]);
    }
  }
  async function start(job: IssueJob) {
    const run = running.get(job.id) ?? { ...(await workspace.run(job, owner.actor.workspaceId)), job };
    goals.set(job.id, run.goal);
    if (run.over) await run.stop();
    else running.set(job.id, run);
    return run;
  }
  async function end(run: Run & { job: IssueJob }, how: number, summary: string) {
    running.delete(run.jobId);
    if (how % 4 === 0 || run.over) return run.fail();
    if (!run.job.isLeader) return run.complete(summary);
    await run.send("POST", `/issues/${run.job.issueId}/comments`, { body: summary });
    await run.send("POST", `/issue-jobs/${run.jobId}/decision`, { outcome: "action", reason: "Assessed." });
    return run.stop();
  }
  async function take([kind, a, b, mentions]: Step) {
    const [person, id, run] = [
      pick(people, a),
      pick(ids, b),
      pick([...running.values()], a) as (Run & { job: IssueJob }) | undefined,
    ];
    const active = pick(jobs().filter(isActive), b) as IssueJob | undefined;
    const comment = comments().at(-1 - (b % 2));
    const assignee = parties[mentions[0] ?? 1]?.party;
    if (kind === "say") await person.say(id, text(mentions));
    if (kind === "start" && active) await start(active);
    if (kind === "agentSays") await run?.send("POST", `/issues/${run.job.issueId}/comments`, { body: text(mentions) });
    if (kind === "end" && run) await end(run, b, text(mentions));
    if (kind === "move")
      await person.patch(`/issues/${id}`, { status: pick(["todo", "in_review", "backlog", "done", "cancelled"], a) });
    if (kind === "assign") await person.send("PATCH", `/issues/${id}`, { assignee });
    if (kind === "archive" && a % 4 === 0) await owner.post(`/squads/${core.id}/archive`);
    if (kind === "archive" && a % 4 > 0)
      await owner.patch(`/agents/${pick([chief, coder, tester], a).id}`, { archived: b % 2 === 0 });
    if (kind === "edit" && comment) {
      const { status } = await (b % 3 === 0 && run ? run : person).send("PATCH", `/comments/${comment.id}`, {
        body: text(mentions),
      });
      if (status === 200) edited.add(comment.id);
    }
    const made = kind === "delegate" ? await run?.send("POST", "/issues", { title: "Part", assignee }) : undefined;
    const fired = kind === "click" ? await person.send("POST", `/autopilots/${rule.id}/runs`) : undefined;
    if (made?.status === 201) ids.push(made.body.id);
    if (fired?.body.issueId) ids.push(fired.body.issueId);
  }

  await look();
  for (const each of steps) await take(each).then(look);

  // From here on no person speaks, and every agent calls on everyone that it can.
  let turns = 0;
  const most = 2 * (jobs().filter(({ endedAt }) => endedAt === null).length + 20 * ids.length) + ids.length;
  for (; jobs().some(isActive); await look()) {
    for (const job of jobs().filter(isActive)) await end(await start(job), ++turns, text([0, 1, 2, 3, 4, 5]));
    expect(turns, "every exchange ends").toBeLessThanOrEqual(most);
  }
  expect(
    jobs().filter(({ endedAt }) => endedAt === null),
    "no job is left waiting",
  ).toEqual([]);

  const entries = issues.flatMap(({ timeline }) => timeline);
  const dropped = new Set(entries.filter(({ type }) => type === "dropped").map(({ jobId }) => jobId));
  for (const { id, body, triggers } of comments().filter(({ id }) => !edited.has(id))) {
    for (const { jobId = "" } of triggers.filter(({ outcome }) => outcome !== "blocked")) {
      expect(jobs().find((job) => job.id === jobId)?.commentIds).toContain(id);
      if (!dropped.has(jobId)) expect(goals.get(jobId), "the comment reached its agent").toContain(body);
    }
  }
  for (const job of jobs()) {
    const allowed = job.agentId === secret.id ? [owner, keeper] : people;
    expect(
      allowed.map(({ id }) => id),
      "the originator may invoke the agent",
    ).toContain(job.originatorId);
    const causes = entries.filter(
      (entry) => "triggers" in entry && entry.triggers.some(({ jobId }) => jobId === job.id),
    );
    expect(causes.length, "the timeline says what woke it").toBeGreaterThan(0);
    for (const { originator } of causes.filter(({ id }) => !edited.has(id)))
      expect(originator?.id).toBe(job.originatorId);
  }
  return entries;
}

describeStores((fresh) => {
  test("under random comments, edits, archives and endings, exchanges end and nothing is lost or unauthorised", async () => {
    const options = await fresh();
    const store = await testStore(options);
    const seen = new Set<string>();
    let workspaces = 0;
    const property = fc.asyncProperty(fc.array(step, { minLength: 30, maxLength: 50 }), async (steps) => {
      for (const entry of await play(await squadWorkspace(store, `workspace ${++workspaces}`), steps)) {
        seen.add(entry.type);
        for (const { outcome, reason } of "triggers" in entry ? entry.triggers : []) seen.add(reason ?? outcome);
      }
    });
    await fc.assert(property, { seed: 7, numRuns: options.database ? 2 : 8, endOnFailure: true });
    const wanted = ["coalesced", "deferred", "hop_limit", "not_allowed", "self_trigger", "failure", "decision"];
    expect([...seen], "the runs reached the cases that matter").toEqual(expect.arrayContaining(wanted));
  });
});
