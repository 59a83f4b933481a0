import type { MemberRow } from "../../store/schema.js";
import { HALTED_BY_PERSON } from "../../types/alert.js";
import type { Attached } from "../../types/event.js";
import { HOST, PERSON } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";
import type { Image } from "../../types/transcript.js";
import { addressed, overheard, STEP_CUT } from "../notices.js";
import { liveRuns, recipientNamed } from "../queries/members.js";
import { acceptedDelivery } from "../queries/tasks.js";
import type { JobTransaction } from "../transaction.js";
import { storeImage } from "./images.js";
import { reopenJob } from "./job.js";
import { post, tellLead } from "./messages.js";
import { interruptStep, tellMember } from "./people.js";
import { haltJob } from "./runs.js";

// A conversation is an ordinary job. What a person says is a revision of its root task, or a message while that is open.

/** Something that a person hands over with their words. */
export interface Attachment {
  name: string;
  /** What the member reads. */
  text: string;
  image?: Image;
}

export interface Remark {
  /** As the person typed it. */
  typed: string;
  /** As the member gets it. */
  text: string;
  /** Default: the lead. */
  to?: string;
  attachments: Attachment[];
}

/** Joins the member's next step, and wakes nobody. */
export async function attach(tx: JobTransaction, member: MemberRow, attachments: Attachment[]): Promise<void> {
  const files: Attached[] = [];
  for (const { name, text, image: given } of attachments) {
    const image = given && (await storeImage(tx, given));
    post(tx, HOST, member, text, true, image && [image]);
    files.push({ name, ...(image && { image }) });
  }
  if (files.length > 0) tx.emit({ type: "message.attached", to: member.name, files });
}

/** Starts a turn if the job has ended. Otherwise it is a message for the member's next step, or the answer to its question. */
export async function say(tx: JobTransaction, { typed, text, to, attachments }: Remark): Promise<void> {
  const hasEnded = tx.job.endedAt !== null;
  if (!hasEnded && isFinished((await tx.root()).status)) {
    throw new Refusal("job_ending", "The last turn is still being closed. Say it again in a moment.");
  }
  const member = to === undefined ? await tx.lead() : await recipientNamed(tx, to, "person");
  if (!hasEnded) await tellMember(tx, member, text);
  else if (member.role === "lead") await reopenJob(tx, text, "lead", typed);
  else if (member.role === "teammate") {
    await reopenJob(tx, addressed(member.name, text), "team", `@${member.name} ${typed}`);
    post(tx, PERSON, member, text);
  } else throw new Refusal("parent_finished", `"${member.name}" ended with its turn. Ask the lead instead.`);
  if (!hasEnded && member.role !== "lead") await tellLead(tx, overheard(member.name, text), true);
  await attach(tx, member, attachments);
}

/** From here on the lead's words end a turn, as in a job that began as a conversation. */
export async function becomeConversation(tx: JobTransaction): Promise<void> {
  const { setup } = tx.job;
  const root = await tx.root();
  if (setup.conversation || root.assignment.outputSchema) return;
  const checked =
    setup.checked ?? (root.status === "completed" && (await acceptedDelivery(tx, root))?.checked === true);
  tx.updateJob({ setup: { ...setup, conversation: true, inWords: true, checked } });
}

/** Cuts short every step that is under way, and lets nobody take another until the person has spoken. */
export async function interruptTurn(tx: JobTransaction): Promise<void> {
  if (isFinished((await tx.root()).status) || tx.job.halt !== null) return;
  const lead = await tx.lead();
  for (const { memberId } of await liveRuns(tx)) {
    const member = await tx.members.get(memberId);
    if (member !== lead && member.wait === null) await interruptStep(tx, member);
  }
  await interruptStep(tx, lead);
  post(tx, HOST, lead, STEP_CUT, true);
  haltJob(tx, HALTED_BY_PERSON);
  // A lead that only waits for its team has to hear of this too.
  tx.updateTurn(lead, { open: true });
  if (lead.runId === null) tx.wake(lead, "resume");
}

/** While it is set, nobody in the job may write. An approved plan lifts it. */
export async function setPlanning(tx: JobTransaction, planning: boolean): Promise<void> {
  tx.updateJob({ setup: { ...tx.job.setup, planning } });
  const root = await tx.root();
  // What was refused for want of a plan says nothing about the work that follows.
  if (!planning) tx.tasks.update(root, { round: { ...root.round, failedCalls: 0, refusedWrites: 0 } });
}

/** Has the lead's history summarised before its next step. */
export async function compactSoon(tx: JobTransaction): Promise<void> {
  const lead = await tx.lead();
  if (lead.profile.runner !== "model") {
    throw new Refusal("not_supported", "An outside agent keeps its own history, and compacts that by itself.");
  }
  tx.updateTurn(lead, { compact: true });
}
