import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readText } from "../../config/files.js";
import { closedObject, describeIssues } from "../../config/validation.js";
import { checkMessage, post } from "../../kernel/commands/messages.js";
import type { Kernel } from "../../kernel/kernel.js";
import { recipientNamed } from "../../kernel/queries/members.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { isFinished } from "../../types/task.js";

/** A dropped message speaks with nobody's authority, so it cannot answer a question put to the person. */
const SENDER = "mailbox";
/** A file that is no JSON yet may still be being written, until it has lain unchanged for this long. */
const WRITING_MS = 5000;
const MOST_BYTES = 1024 * 1024;

const letterSchema = closedObject({ to: z.string(), text: z.string() });

type Letter = z.infer<typeof letterSchema>;

/**
 * Turns the files in `drop/` into messages, each once. In the command that stores a message, its file moves to
 * `taken/`, under the message's number. After a crash, that number tells whether the command was committed.
 */
export async function collect(kernel: Kernel, jobId: string, mail: string): Promise<void> {
  const [drop, taken] = [join(mail, "drop"), join(mail, "taken")];
  const command = (work: (tx: JobTransaction) => Promise<void>): Promise<void> =>
    kernel.command(jobId, async (tx) => {
      for (const name of lettersIn(taken)) await recover(tx, join(taken, name), Number.parseInt(name, 10), drop);
      await work(tx);
    });

  for (const name of lettersIn(drop)) await command((tx) => deliver(tx, mail, name));
  if (lettersIn(taken).length > 0) await command(async () => {});
}

function lettersIn(folder: string): string[] {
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
    const { to, text } = readLetter(path);
    checkMessage(tx, text);
    const member = await recipientNamed(tx, to, "person");
    post(tx, SENDER, member, text);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const mayGrow = /^bad_(json|encoding)$/.test(error.code) && Date.now() - stats.ctimeMs < WRITING_MS;
    return mayGrow ? undefined : setAside(tx, mail, name, error.message);
  }
  mkdirSync(join(mail, "taken"), { recursive: true });
  renameSync(path, join(mail, "taken", `${tx.job.counts.messages}.json`));
}

function readLetter(path: string): Letter {
  const text = readText(path, MOST_BYTES) ?? "";
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Refusal("bad_json", `It is not JSON (${messageOf(error)}). Write {"to": "NAME", "text": "…"}.`);
  }
  const result = letterSchema.safeParse(value);
  if (result.success) return result.data;
  throw new Refusal("bad_mail", describeIssues(result.error));
}

async function recover(tx: JobTransaction, path: string, id: number, drop: string): Promise<void> {
  const message = id >= 1 && id <= tx.job.counts.messages ? await tx.messages.get(id) : null;
  // No later drop can have got this number, since each recovers first.
  if (message?.fromId === null && message.sender === SENDER) rmSync(path);
  else renameSync(path, join(drop, `${tx.newId()}.json`));
}

function setAside(tx: JobTransaction, mail: string, name: string, reason: string): void {
  const folder = join(mail, "rejected");
  const isTaken = existsSync(join(folder, name)) || Buffer.byteLength(name) > 200;
  const path = join(folder, isTaken ? `${tx.newId()}.json` : name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${path}.txt`, `${reason}\n`);
  renameSync(join(mail, "drop", name), path);
  tx.emit({ type: "job.notice", text: `The dropped file ${name} was set aside as ${path}. ${reason}` });
}
