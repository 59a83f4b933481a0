import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readText } from "../config/files.js";
import { closedObject, describeIssues } from "../config/validation.js";
import { checkMessage, notice, post } from "../kernel/commands/messages.js";
import type { Kernel } from "../kernel/kernel.js";
import { allMembers, lastEndedRuns, recipientNamed } from "../kernel/queries/members.js";
import { allMessages } from "../kernel/queries/messages.js";
import type { JobTransaction } from "../kernel/transaction.js";
import type { MemberRow, MessageRow, RunRow } from "../store/schema.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { isFinished } from "../types/task.js";
import { replaceFile } from "../workspace/files.js";
import { jobFolder } from "../workspace/paths.js";
import { type Context, isPruned } from "./context.js";

const SHORTEST_REST_MS = 200;
/** Reading every inbox takes longer in a larger job, so the rest grows with it. */
const REST_FOR_WORK = 50;

/** The `mail` folder of a job that runs here. The store is the truth: the first sync rebuilds the mirror from it. */
export class Mailbox {
  private readonly folder: string;
  private readonly written = new Map<string, string>();
  private mirroredSeq = -1;
  private restMs = SHORTEST_REST_MS;
  private timer: NodeJS.Timeout | undefined;
  private syncing: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly jobId: string,
  ) {
    this.folder = join(jobFolder(context.home, jobId), "mail");
  }

  syncSoon(): void {
    this.timer ??= setTimeout(() => this.context.closed.aborted || void this.sync(), this.restMs).unref();
  }

  /** Takes in what was dropped and brings the mirror up to date, now. */
  sync(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.syncing = this.syncing.then(async () => {
      if (await this.collect()) await this.mirror().catch(this.context.warn);
    });
    return this.syncing;
  }

  /** False once the job has ended. Its folder may be pruned from then on, so nothing is written there. */
  async collect(): Promise<boolean> {
    try {
      if (await this.context.kernel.query(this.jobId, async ({ job }) => job.endedAt !== null)) return false;
      mkdirSync(join(this.folder, "drop"), { recursive: true, mode: 0o700 });
      await collect(this.context.kernel, this.jobId, this.folder);
    } catch (error) {
      if (isPruned(error)) return false;
      this.context.warn(error);
    }
    return true;
  }

  private async mirror(): Promise<void> {
    const inboxes = join(this.folder, "inboxes");
    if (!existsSync(inboxes)) this.written.clear();
    const fresh = await this.context.kernel.query(this.jobId, async (tx) => {
      if (tx.job.seq === this.mirroredSeq && this.written.size > 0) return null;
      const startedAt = performance.now();
      const files = await inboxFiles(tx);
      this.restMs = Math.max(SHORTEST_REST_MS, (performance.now() - startedAt) * REST_FOR_WORK);
      return { seq: tx.job.seq, files };
    });
    if (!fresh) return;
    for (const [name, text] of fresh.files) {
      if (this.written.get(name) !== text) await replaceFile(join(inboxes, name), text);
      this.written.set(name, text);
    }
    this.mirroredSeq = fresh.seq;
  }
}

/** A dropped message speaks with nobody's authority, so it cannot answer a question put to the person. */
const SENDER = "mailbox";
/** A file that is no JSON yet may still be being written, until it has lain unchanged for this long. */
const WRITING_MS = 5000;
const MOST_BYTES = 1024 * 1024;

const messageSchema = closedObject({ to: z.string(), text: z.string() });

type DroppedMessage = z.infer<typeof messageSchema>;

/**
 * Turns the files in `drop/` into messages, each once. In the command that stores a message, its file moves to
 * `taken/`, under the message's number. After a crash, that number tells whether the command was committed.
 */
export async function collect(kernel: Kernel, jobId: string, mail: string): Promise<void> {
  const [drop, taken] = [join(mail, "drop"), join(mail, "taken")];
  const command = (work: (tx: JobTransaction) => Promise<void>): Promise<void> =>
    kernel.command(jobId, async (tx) => {
      for (const name of messageFilesIn(taken)) await recover(tx, join(taken, name), Number.parseInt(name, 10), drop);
      await work(tx);
    });

  for (const name of messageFilesIn(drop)) await command((tx) => deliver(tx, mail, name));
  if (messageFilesIn(taken).length > 0) await command(async () => {});
}

function messageFilesIn(folder: string): string[] {
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => /^[^.].*\.json$/is.test(name))
        .sort()
    : [];
}

async function deliver(tx: JobTransaction, mail: string, name: string): Promise<void> {
  const path = join(mail, "drop", name);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return;
  const root = await tx.root();
  try {
    if (!stats.isFile()) throw new Refusal("bad_mail", "It is not an ordinary file.");
    if (stats.size > MOST_BYTES) throw new Refusal("over_limit", "It is over 1 MiB. Send the path of a file instead.");
    if (isFinished(root.status)) throw new Refusal("job_finished", `The job was ${root.status} before it was read.`);
    const { to, text } = readMessage(path);
    checkMessage(tx, text);
    const member = await recipientNamed(tx, to, "person");
    post(tx, SENDER, member, text);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const mayGrow = /^bad_(json|encoding)$/.test(error.code) && Date.now() - stats.ctimeMs < WRITING_MS;
    return mayGrow ? undefined : reject(tx, mail, name, error.message);
  }
  mkdirSync(join(mail, "taken"), { recursive: true });
  renameSync(path, join(mail, "taken", `${tx.job.counts.messages}.json`));
}

function readMessage(path: string): DroppedMessage {
  const text = readText(path, MOST_BYTES) ?? "";
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Refusal("bad_json", `It is not JSON (${messageOf(error)}). Write {"to": "NAME", "text": "…"}.`);
  }
  const result = messageSchema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal("bad_mail", describeIssues(result.error));
}

async function recover(tx: JobTransaction, path: string, id: number, drop: string): Promise<void> {
  const message = id >= 1 && id <= tx.job.counts.messages ? await tx.messages.get(id) : null;
  // No later drop can have got this number, since each recovers first.
  if (message?.fromId === null && message.sender === SENDER) rmSync(path);
  else renameSync(path, join(drop, `${tx.newId()}.json`));
}

function reject(tx: JobTransaction, mail: string, name: string, reason: string): void {
  const folder = join(mail, "rejected");
  const isTaken = existsSync(join(folder, name)) || Buffer.byteLength(name) > 200;
  const path = join(folder, isTaken ? `${tx.newId()}.json` : name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${path}.txt`, `${reason}\n`);
  renameSync(join(mail, "drop", name), path);
  notice(tx, `The dropped file ${name} was set aside as ${path}. ${reason}`);
}

/** The text of each inbox's file, by the file's name. A subagent or reviewer has one only once it has had mail. */
async function inboxFiles(tx: JobTransaction): Promise<Map<string, string>> {
  const inboxes = new Map<number, object[]>();
  for (const message of await allMessages(tx)) {
    const inbox = inboxes.get(message.toId) ?? [];
    inboxes.set(message.toId, inbox);
    inbox.push(messageRecord(message));
  }
  const lastRuns = new Map((await lastEndedRuns(tx)).map((run) => [run.memberId, run]));

  const files = new Map<string, string>();
  for (const member of await allMembers(tx)) {
    const isInTeam = member.role === "teammate" || (member.role === "lead" && tx.job.setup.led);
    if (!isInTeam && !inboxes.has(member.id)) continue;
    const lastRun = lastRuns.get(member.id);
    const records = [...(inboxes.get(member.id) ?? []), ...(lastRun ? [idleRecord(member, lastRun)] : [])];
    files.set(fileNameOf(member), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  }
  return files;
}

function messageRecord({ id, sender, text, createdAt, consumedBy }: MessageRow): object {
  return { type: "message", id, from: sender, text, at: createdAt, consumed: consumedBy !== null, consumedBy };
}

function idleRecord({ runId, wait, turn }: MemberRow, { finishReason, endedAt }: RunRow): object {
  const waitingFor = wait ?? (turn.replyFrom === null ? null : { kind: "reply", from: turn.replyFrom });
  return { type: "idle", reason: finishReason, at: endedAt, waitingFor, wokenSince: runId !== null };
}

/** A name may hold anything, slashes too. One that has to be altered gets the member's number, to stay distinct. */
function fileNameOf({ id, name }: MemberRow): string {
  const safe = [...name.replace(/[^\p{L}\p{M}\p{N}_-]/gu, "_")].slice(0, 48).join("");
  return `${safe === name ? name : `${safe}.${id}`}.jsonl`;
}
