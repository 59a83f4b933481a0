import type { Job } from "../../src/api.js";
import type { Host } from "../../src/runtime/host.js";
import { jobOf } from "../../src/runtime/job.js";
import { musterOf } from "../../src/runtime/muster.js";
import { isFinished } from "../../src/types/task.js";
import { editIssue, meddleWithIssue, openIssue } from "./issues.js";
import type { Book } from "./ledger.js";
import { nameAmong } from "./moves.js";
import { readyNodes } from "./node.js";
import { attempts, escalation, team } from "./plans.js";
import { world } from "./world.js";

const PLENTY = { maxTokens: 1e9, maxRuns: 1e6, maxTimeMs: 1e9 };

/** A person uses any node that is up. */
export function ask(work: (host: Host) => Promise<unknown>): void {
  const node = world.random.pick(readyNodes());
  node?.does(async () => node.host && work(node.host));
}

export function startWork(host: Host): Promise<unknown> {
  const { random, weather, ledger } = world;
  if (weather.serving && ledger.books.size === 0 && random.chance(0.3)) return openIssue(host);
  return musterOf(host).start({
    goal: "Do it all.",
    ...(random.chance(0.6) && { plan: { goal: "Do it all.", lead: random.chance(0.7), ...team([], 4) } }),
    checks: random.chance(0.2) ? ["check"] : [],
    ...(weather.attempts ? attempts() : weather.converses && { conversation: true, plan: undefined }),
    ...(weather.escalates && escalation()),
    concurrency: random.pick([1, 2, 8]),
    ...(random.chance(0.3) &&
      random.pick([
        { maxTokens: random.between(100, 1500) },
        { maxRuns: random.between(1, 8) },
        { maxTimeMs: random.between(20, 500) },
      ])),
  });
}

function decide(job: Job, { approvals }: Book): Promise<unknown> {
  const { random } = world;
  const decisions = approvals
    .filter(({ status }) => status === "pending")
    .map(({ code, request, memberId }) => {
      if (world.stormy && random.chance(0.3)) return job.deny(code, "No.");
      if (request.choices) return job.pick(random.pick(request.choices));
      if (request.tool !== "ask_user") return job.approve(code, { always: random.chance(0.2) });
      return job.send(world.ledger.books.get(job.id)?.members[memberId - 1]?.name ?? "", `That ${world.mark()}.`);
    });
  return Promise.all(decisions);
}

/** Gives a paused job what it says that it waits for, and no more. */
export function attend(host: Host, book: Book): Promise<unknown> {
  const { id, paused, usage, counts } = book.job;
  const job = jobOf(host, id);
  if (paused?.kind === "approval" || (paused?.kind === "person" && paused.id)) return decide(job, book);
  const little = { maxTokens: usage.inputTokens + usage.outputTokens + 500, maxRuns: counts.runs + 4 };
  const rootId = world.ledger.issueJobs.get(id)?.rootId;
  if (!rootId) return job.resume(world.stormy ? { ...PLENTY, ...little } : PLENTY);
  // The budget of a job on an issue is the issue's.
  const maxTokens = world.stormy ? (world.ledger.issues.get(rootId)?.budget.maxTokens ?? 0) + 500 : PLENTY.maxTokens;
  return paused?.kind === "budget" ? editIssue(host, rootId, { budget: { maxTokens } }) : job.resume();
}

/** One thing that a person might do at any moment. */
export async function meddle(host: Host): Promise<unknown> {
  const { random, ledger } = world;
  const book = random.pick([...ledger.books.values()]);
  if (!book) return;
  const [job, { tasks, members }] = [jobOf(host, book.job.id), book];
  const [text, isOver] = [`Listen ${world.mark()}.`, book.job.endedAt !== null];
  const talks = book.job.setup.conversation ? 1 : 0;
  const listener = () => nameAmong(members, ({ owned }) => owned > 0);
  const revised = () => nameAmong(tasks, ({ status }) => /completed|failed/.test(status));
  const stopped = () => nameAmong(tasks, ({ kind, status }) => kind !== "root" && !isFinished(status));
  const acts: [number, [string, () => unknown]][] = [
    [isOver ? 0.5 : 4, ["messages", () => job.send(listener(), text)]],
    [isOver ? 0 : 4, ["interruptions", () => job.send(listener(), text, { interrupt: true })]],
    [5, ["revisions", () => job.revise(revised(), text).then(() => isOver && job.resume())]],
    [isOver || tasks.length === 1 ? 0.3 : 3, ["stops of a task", () => job.stop({ task: stopped() })]],
    [0.5, ["stops of a job", () => job.stop()]],
    [isOver ? 5 : 0.3, ["continuations", () => job.continue(text)]],
    [talks * (isOver ? 12 : 4), ["remarks", () => job.say(text, random.chance(0.2) ? { to: listener() } : {})]],
    [talks * (isOver ? 0.3 : 3), ["interruptions of a turn", () => job.interrupt()]],
    [3, ["decisions", () => decide(job, book)]],
    [1, ["resumptions", () => job.resume({ concurrency: random.pick([1, 2, 8]) })]],
    [ledger.books.size < 2 ? 1.5 : 0, ["second jobs", () => startWork(host)]],
    [ledger.issues.size > 0 ? 12 : 0, ["words on issues", () => meddleWithIssue(host)]],
  ];
  const [what, act] = random.weighted(acts);
  world.note(`people's ${what}`, job.id);
  return act();
}
