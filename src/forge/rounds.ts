import { setBranch } from "../kernel/commands/job.js";
import { notice, noticeOnce } from "../kernel/commands/messages.js";
import type { Command } from "../kernel/kernel.js";
import { remoteOf } from "../runtime/project.js";
import type { BranchInput } from "../types/assignment.js";
import { Refusal } from "../types/refusal.js";
import { listed, paragraphs } from "../types/text.js";
import { moveRef, tipOf } from "../workspace/git/commits.js";
import { fetchTip, type Remote, reconcile, swapTip } from "../workspace/git/remote.js";
import { currentBranch } from "../workspace/git/repository.js";
import { namePaths } from "../workspace/snapshots/restore.js";
import type { Comment, Pull } from "./api/forge.js";
import { incomingFrom } from "./branch.js";
import { ClaimLost } from "./claim.js";
import { answer, givingUp, HOW_TO_GO_ON, markerIn, markerOf } from "./description.js";
import { addFailures, conflictsWithBase, type Feedback, nameItems, readComments, standings } from "./feedback.js";
import { conflictText, feedbackText } from "./prompts.js";
import { type Conflict, currentSource, type Look } from "./publish.js";

// A round is one turn for all that has come back from a pull request, and one comment in answer.

/** With no word from a person. */
const MOST_ROUNDS = 3;

const OTHERS = "the commits that others have pushed";

/** Posts a comment unless it is there already. Anyone can write a marker, so only a writer's counts. */
async function commentOnce(look: Look, pull: Pull, comments: Comment[], what: string, text: string): Promise<void> {
  const { claim, origin } = look;
  const marker = markerOf(claim.row.id, what);
  const standingOf = standings(origin);
  for (const { author, body } of comments) {
    if (markerIn(body) === marker && (await standingOf(author)) !== "stranger") return;
  }
  await claim.proceed();
  await origin.forge.comment(pull.number, paragraphs(look.redact(text), marker));
}

export async function answerRound(look: Look, pull: Pull): Promise<void> {
  const { claim, origin, work } = look;
  const { round, rounds = 0, head } = claim.body;
  if (!round) return;
  const text = answer(
    round.about,
    work,
    work.deliveries.slice(round.deliveries),
    head === round.head ? undefined : head,
  );
  await commentOnce(look, pull, await origin.forge.comments(pull.number, "pull"), `answer-${rounds}`, text);
  await claim.save({ round: undefined }, { action: "answered", reason: round.about });
}

/** Starts a turn if anything needs one. `conflict` keeps finished work from being pushed. */
export async function startRound(look: Look, pull: Pull, conflict: Conflict | null): Promise<void> {
  const { claim, origin, opened, work, base, baseTip } = look;
  const { git } = origin.remote.checkout;
  const handled = new Set(claim.body.handled);
  // The forge's own record of the head lags behind a push.
  const head = await fetchTip(origin.remote, claim.body.branch ?? "");
  if (!head) return;
  const comments = await origin.forge.comments(pull.number, "pull");
  const feedback = await readComments(origin, comments, handled);
  await addFailures(feedback, origin, { head, baseTip }, handled);

  const paths = conflict?.conflicts ?? (await conflictsWithBase(origin, head, baseTip));
  const key = `conflict ${head} ${conflict ? work.deliveries.length : baseTip}`;
  const label = conflict ? OTHERS : `the newer commits of ${base}`;
  // One that a turn has failed to resolve is still in its files, so it is part of every later turn.
  if (paths.length > 0 && (!handled.has(key) || feedback.items.length > 0)) {
    feedback.items.push({ key, kind: "conflict", text: () => conflictText(label, paths) });
  }
  await passOver(look, feedback);
  const { items, personSpoke } = feedback;
  if (items.length === 0) return;

  const { rounds = 0, quietRounds = 0, handled: known = [] } = claim.body;
  const about = nameItems(items);
  if (quietRounds >= MOST_ROUNDS) {
    const why = givingUp(about, MOST_ROUNDS);
    await commentOnce(look, pull, comments, `stop-${rounds}`, paragraphs(why, HOW_TO_GO_ON));
    throw new Refusal("too_many_rounds", why);
  }
  if (!opened.job.setup.branch) await checkCheckout(look, label, paths);

  await currentSource(look);
  const taking = opened.job.setup.branch && (await incomingFrom(git, claim.body.synced ?? head, head));
  const inputs = [
    ...(taking ? [await inputFor(look, taking, OTHERS)] : []),
    ...(paths.length > 0 && !conflict ? [await inputFor(look, baseTip, label)] : []),
  ];
  const texts: string[] = [];
  for (const item of items) texts.push(await item.text());
  const text = look.redact(feedbackText(pull.number, texts, Boolean(taking) && !conflict));
  await claim.save(
    {
      handled: [...known, ...items.map((item) => item.key)],
      rounds: rounds + 1,
      quietRounds: personSpoke ? 0 : quietRounds + 1,
      round: claim.body.round
        ? { ...claim.body.round, about: `${claim.body.round.about}, then ${about}` }
        : { about, head: claim.body.head, deliveries: work.deliveries.length },
      taking: taking || undefined,
    },
    {
      action: "feedback",
      reason: about,
      also(command, row) {
        if (!row.body.watch) throw new ClaimLost();
        return claim.owner.startTurn(command, row, { text, inputs });
      },
    },
  );
}

/** Notes what needs no turn, so that it is not looked at again. */
async function passOver(
  { claim, base }: Look,
  { ignored, inherited, strangers, personSpoke }: Feedback,
): Promise<void> {
  if (ignored.length === 0 && !personSpoke) return;
  async function also(command: Command): Promise<void> {
    const tx = await command.job(claim.row.jobId);
    if (inherited.length > 0)
      notice(tx, `These checks fail on ${base} too, so they start no turn: ${listed(inherited)}`);
    const names = listed([...new Set(strangers)]);
    if (names) noticeOnce(tx, `The forge shows no write access for ${names}, so their comments start no turn.`);
  }
  const handled = [...(claim.body.handled ?? []), ...ignored];
  await claim.save({ handled, ...(personSpoke && { quietRounds: 0 }) }, { also });
}

/** A job without a branch has its turns in the person's checkout, where they may have gone on to something else. */
async function checkCheckout({ context, opened: { job } }: Look, label: string, conflicts: string[]): Promise<void> {
  if (conflicts.length > 0) throw conflictRefusal(job, label, conflicts);
  const { from } = job.setup;
  if (!from || (await currentBranch(job.dir, context.env)) === from) return;
  const advice = `Switch back to ${from}, so that the job can deal with what has come back.`;
  throw new Refusal("other_branch", `The job works in ${job.dir}, which is now on another branch. ${advice}`);
}

function conflictRefusal({ id, setup }: Look["opened"]["job"], label: string, paths: string[]): Refusal {
  const advice = setup.branch
    ? `Have it resolved with \`muster pr ${id} --watch\`, or with \`muster continue "Resolve the conflicts" --job ${id}\`.`
    : "This job has no branch of its own, so resolve that on the pull request's branch yourself.";
  return new Refusal("conflict", `The work conflicts with ${label}, in ${namePaths(paths)}. ${advice}`);
}

/** With no round to resolve a conflict, it is left for the next turn that a person starts. */
export async function leaveConflict(look: Look, { conflicts, incoming }: Conflict): Promise<never> {
  const { claim, opened } = look;
  const label = claim.body.pull ? OTHERS : `the newer commits of ${look.base}`;
  if (opened.job.setup.branch) {
    const inputs = [await inputFor(look, incoming, label)];
    const also = async (command: Command): Promise<void> => setBranch(await command.job(opened.job.id), { inputs });
    await claim.save({ taking: incoming }, { also });
  }
  throw conflictRefusal(opened.job, label, conflicts);
}

/** Where a cluster keeps the job's branches, if it does. */
async function mirrorOf({
  context,
  opened: { job },
  origin,
}: Pick<Look, "context" | "opened" | "origin">): Promise<Remote | null> {
  const name = job.place?.remote && (await remoteOf(context, job.dir, job.setup.trust));
  return name ? { checkout: origin.remote.checkout, name } : null;
}

/** Gives a commit a branch, by which a turn on any host can merge it. */
async function inputFor(look: Look, commit: string, label: string): Promise<BranchInput> {
  const { claim, opened, origin } = look;
  const branch = `${opened.job.setup.branch?.name}-in-${commit.slice(0, 8)}`;
  const inputs = (claim.body.inputs ?? []).filter((each) => each.label !== label);
  const input = { branch, label, isOptional: false, leadResolves: true };
  await claim.save({ inputs: [...inputs, input], made: [...new Set([...(claim.body.made ?? []), branch])] });
  await moveRef(origin.remote.checkout, `refs/heads/${branch}`, null, commit);
  const mirror = await mirrorOf(look);
  if (mirror) await reconcile(mirror, branch);
  return input;
}

/** Removes those branches, once the work that merged them has been pushed or is not needed. */
export async function dropInputs(look: Pick<Look, "context" | "claim" | "opened" | "origin">): Promise<void> {
  const { checkout } = look.origin.remote;
  const { made = [] } = look.claim.body;
  if (made.length === 0) return;
  const mirror = await mirrorOf(look);
  for (const branch of made) {
    const tip = await tipOf(checkout, branch);
    if (tip && mirror) await swapTip(mirror, branch, tip, null);
    if (tip) await moveRef(checkout, `refs/heads/${branch}`, tip, null);
  }
  await look.claim.save({ made: undefined, inputs: undefined });
}
