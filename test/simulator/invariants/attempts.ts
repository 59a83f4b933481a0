import type { TaskRow } from "../../../src/store/schema.js";
import { BASE } from "../git.js";
import type { Book, Change } from "../ledger.js";
import { world } from "../world.js";

const ONE = "exactly one accepted attempt lands";
const ONLY_WHERE_NEEDED = "only a failure escalates";

const attemptsIn = ({ tasks }: Book) => tasks.filter(({ name }) => /^attempt-\d+$/.test(name));
const picksIn = ({ deliveries }: Book) => deliveries.flatMap(({ delivery }) => delivery.picked ?? []);
const commitOf = ({ deliveries }: Book, task?: TaskRow) => deliveries[(task?.acceptedId ?? 0) - 1]?.delivery.commit;

function landedIn(book: Book): TaskRow[] {
  const sources = world.git.sourcesOf(book.job.id);
  return attemptsIn(book).filter(({ id }) => sources.has(`task-${id}`));
}

/** Whenever a job's branch has moved. */
export function checkLanding(jobId: string): void {
  const landed = landedIn(world.ledger.books.get(jobId) as Book);
  world.expect(landed.length <= 1, ONE, `the branch has the work of ${landed.map(({ name }) => name)}`);
  for (const { name, status } of landed) world.expect(status === "completed", ONE, `${name} landed while ${status}`);
}

export function checkPick({ before, after }: Change): void {
  const picks = picksIn(after);
  if (!before || picks.length === picksIn(before).length) return;
  const { setup } = after.job;
  world.count(`attempts picked by ${setup.pick}`);
  const passed = attemptsIn(after).filter(({ status }) => status === "completed");
  const winner = passed.find(({ name }) => name === picks[0]?.task);
  world.expect(picks.length === 1 && winner, ONE, `the picks are ${picks.map(({ task }) => task)}`);
  if (passed.length > 1) world.count(`choices among several by ${setup.pick}`);

  const isFirst = passed.every(({ acceptedId }) => (acceptedId ?? 0) >= (winner?.acceptedId ?? 0));
  const byPerson = after.approvals.findLast(({ request, status }) => request.tool === "pick" && status === "approved");
  const byReviewer = after.deliveries.findLast(({ taskId }) => after.tasks[taskId - 1]?.name === "root.pick");
  const named = byPerson?.answer ?? (byReviewer?.delivery.output as { attempt?: string } | undefined)?.attempt;
  world.expect(
    named ? named === winner?.name : isFirst,
    ONE,
    `${winner?.name} won, and ${named ?? "the first"} should`,
  );
}

/** Once every job has ended. */
export function checkResult(book: Book): void {
  const attempts = attemptsIn(book);
  if (attempts.length === 0) return;
  const winner = attempts.find(({ name }) => name === picksIn(book)[0]?.task);
  const stray = landedIn(book).find((task) => task !== winner);
  world.expect(!stray, ONE, `${stray?.name} is on the branch, and was not picked`);
  const tip = world.git.branches.get(book.job.id) ?? BASE;
  if (winner)
    world.expect(world.git.holds(tip, commitOf(book, winner) ?? ""), ONE, `${winner.name} is not on the branch`);

  const first = book.events.find(({ body }) => body.type === "job.finished")?.body;
  if (first?.type === "job.finished" && first.status === "completed") world.expect(winner, ONE, "none was picked");
}

export function checkEscalation({ before, after, events }: Change): void {
  for (const task of after.tasks) {
    const [was, is] = [before?.tasks[task.id - 1], task].map((each) => each?.totals.escalations ?? 0);
    if (is === was) continue;
    world.count("escalations");
    const codes = events.map(({ body }) => body.type === "task.moved" && body.task === task.name && body.failure?.code);
    const hasFailed = codes.some((code) => /^(rejected|loop|no_delivery|step_limit)$/.test(String(code)));
    world.expect(hasFailed && is === (was ?? 0) + 1, ONLY_WHERE_NEEDED, `"${task.name}" passed on after ${codes}`);
  }
  for (const { body, memberId } of events) {
    if (body.type !== "step.reply" || !body.model) continue;
    const member = after.members[(memberId ?? 0) - 1];
    const task = before?.tasks[(before.members[(memberId ?? 0) - 1]?.taskId ?? 0) - 1];
    const isDue = !task || (member?.profile.contenders?.at ?? 0) === (task.totals.escalations ?? 0);
    world.expect(isDue, ONLY_WHERE_NEEDED, `the wrong contender worked on "${task?.name}"`);
    const saw = (body.parts[0] as { text: string }).text.split(" ")[2];
    if (!task?.round.handover || task.round.steps > 0) continue;
    const failedAt = after.events.findLastIndex(({ body: old }) => "failure" in old && old.task === task.name);
    const isOld = after.events
      .slice(0, failedAt)
      .some(({ body: old }) => JSON.stringify(old).includes(`"${saw} after`));
    world.expect(!isOld, "the next contender has a fresh context", `"${body.member}" saw ${saw}`);
  }
}
