import { checkEnd } from "./invariants/end.js";
import type { Book } from "./ledger.js";
import { Node, readyNodes, strike, thawLosers } from "./node.js";
import { ask, attend, meddle, startWork } from "./people.js";
import { world } from "./world.js";

const TICK_MS = 250;
const LONGEST_STORM_MS = 20_000;
/** Virtual time and timers that the jobs get to end in, once the faults have stopped. */
const PATIENCE_MS = 90_000;
const PATIENCE_STEPS = 20_000;

async function runWhile(goesOn: () => boolean): Promise<void> {
  while (!world.violation && goesOn()) await world.scheduler.step();
}

function every(ms: number, work: () => void) {
  return world.scheduler.after(ms, work, world.scheduler.outside, true);
}

function attendPaused(): void {
  for (const book of world.ledger.unfinished()) if (book.job.paused) ask((host) => attend(host, book));
}

async function storm(): Promise<void> {
  const { random, scheduler, weather, ledger } = world;
  const soon = (work: () => void) => scheduler.after(random.between(0, 5), work, scheduler.outside);
  world.onCommit = () => {
    thawLosers();
    if (random.chance(weather.faults)) soon(strike);
    if (random.chance(weather.meddling)) soon(() => ask(meddle));
  };
  const tick = every(TICK_MS, () => {
    if (ledger.books.size === 0) ask(startWork);
    else if (ledger.unfinished().length === 0) ask(meddle);
    else if (random.chance(0.5)) attendPaused();
  });
  const until = scheduler.now + LONGEST_STORM_MS;
  await runWhile(() => world.moves < weather.moves && scheduler.now < until);
  tick.cancel();
  world.onCommit = thawLosers;
  world.stormy = false;
  world.trace?.("* the faults stop");
}

/** On the command line, nothing takes up a job whose process died before it had asked to run it. */
function resumeAll(): void {
  const node = readyNodes()[0];
  for (const { job } of world.ledger.unfinished()) {
    for (const each of readyNodes().filter(({ machine }) => machine === (job.holder?.host ?? node?.machine)))
      each.does(async () => each.host && (await each.host.scheduler()).attach(job.id));
  }
}

async function calm(): Promise<void> {
  const { scheduler, ledger, weather } = world;
  every(TICK_MS, attendPaused);
  if (!weather.serving) every(12 * TICK_MS, resumeAll);
  let steps = 0;
  const until = scheduler.now + PATIENCE_MS;
  await runWhile(() => ledger.unfinished().length > 0 && scheduler.now < until && steps++ < PATIENCE_STEPS);
}

function show({ job, members, runs }: Book, trace: (line: string) => void): void {
  const { id, dueAt, paused, holder, locks } = job;
  trace(JSON.stringify({ id, dueAt, paused, holder, locks }));
  for (const { name, taskId, runId, wake, wait, turn } of members) {
    const [{ open, calls, replyFrom }, run] = [turn, runs[(runId ?? 0) - 1]];
    trace(
      JSON.stringify({ name, taskId, runId, node: run?.node.pid, stop: run?.stop, wake, wait, open, calls, replyFrom }),
    );
  }
}

/** Plays the current world: a storm of faults and random acts, then a calm in which every job must end. */
export async function play(): Promise<void> {
  const { weather, random } = world;
  world.trace?.(JSON.stringify(weather));
  for (let count = 0; count < weather.nodes; count++) new Node(random.pick(weather.machines), 0);
  await storm();
  await calm();
  if (!world.violation) await checkEnd();
  if (world.violation && world.trace) for (const book of world.ledger.unfinished()) show(book, world.trace);
}
