import { request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import type { Peer } from "../../config/settings.js";
import { notice } from "../../kernel/commands/messages.js";
import { bounce, takeOut } from "../../kernel/commands/outbox.js";
import type { OutboxRow } from "../../store/cluster-schema.js";
import { statement } from "../../store/statement.js";
import type { Environment } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import { head } from "../../types/text.js";
import type { Context } from "../context.js";

const LOOK_MS = 250;
const LONGEST_PAUSE_MS = 15_000;

const oldest = statement<{ peer: string }, OutboxRow>((db, p) =>
  db
    .selectFrom("outbox")
    .selectAll()
    .where("peer", "=", p.peer)
    .orderBy("createdAt")
    .orderBy("jobId")
    .orderBy("seq")
    .limit(1),
);

/**
 * Carries one peer's messages, oldest first, for as long as this process lives. Any number of processes may do so
 * at once: the peer takes each message once, and none is sent before the one ahead of it has been acknowledged.
 */
export class OutboxSender {
  private timer: NodeJS.Timeout | undefined;
  private round: Promise<void> = Promise.resolve();
  private failures = 0;
  private hasWritten = false;
  private readonly stopListening: () => void;

  constructor(
    private readonly context: Context,
    private readonly name: string,
    private readonly peer: Peer,
  ) {
    this.stopListening = context.kernel.onCommit(() => {
      this.hasWritten = true;
    });
    this.schedule();
  }

  /** A process that may have added a message tries once more. One that only read is not kept waiting. */
  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.stopListening();
    await this.round;
    if (this.hasWritten) await this.carry();
  }

  private schedule(): void {
    const look = (): void => {
      this.round = this.carry().then(() => this.timer && this.schedule());
    };
    this.timer = setTimeout(look, Math.min(LOOK_MS * 2 ** this.failures, LONGEST_PAUSE_MS)).unref();
  }

  /** Whatever fails, the message stays in the outbox for the next round. */
  private async carry(): Promise<void> {
    const { store } = this.context.kernel;
    try {
      for (;;) {
        const [message] = await store.read((session) => session.run(oldest, { peer: this.name }));
        if (!message) break;
        await this.hand(message);
      }
      this.failures = 0;
    } catch {
      this.failures++;
    }
  }

  private async hand(message: OutboxRow): Promise<void> {
    const { kernel, env } = this.context;
    const refusal = await deliver(this.peer, env, message).catch(async (error) => {
      if (this.failures === 0) await this.tellOfDelay(message, messageOf(error));
      throw error;
    });
    await kernel.transact(async (command) => {
      // Its job may have been pruned since.
      const exists = await command.session.lockJob(message.jobId);
      if ((await takeOut(command.session, message)) && exists && refusal !== null)
        await bounce(await command.job(message.jobId), message, refusal);
    });
  }

  private tellOfDelay({ jobId }: OutboxRow, reason: string): Promise<void> {
    const text = `The peer "${this.name}" has not taken a message (${head(reason, 300)}). It waits in the outbox.`;
    return this.context.kernel.command(jobId, async (tx) => {
      if (tx.job.endedAt === null) notice(tx, text);
    });
  }
}

const PATIENCE_MS = 10_000;
/** No answer of Muster's to a message is longer. */
const MOST_CHARS = 20_000;
/** Refusals of the message itself. Any other, such as of the token, can be mended while the message waits. */
const FINAL = [400, 404, 409, 413, 422];

/** Resolves once the peer has the message, or to its reason for refusing it for good. Rejects if it may yet take it. */
async function deliver(peer: Peer, env: Environment, message: OutboxRow): Promise<string | null> {
  const token = env[peer.tokenEnv]?.trim();
  if (!token) throw new Error(`${peer.tokenEnv} is not set`);
  const { status, type, body } = await send(peer, token, message);
  if (status === 201 && type === "application/json") return null;
  if (type !== "application/problem+json") throw new Error(`it answered ${status}, but not as Muster does`);
  const detail = String(JSON.parse(body).detail);
  if (FINAL.includes(status)) return detail;
  throw new Error(detail);
}

/** Follows no redirect, so nothing but the configured address is contacted. */
function send(
  { url = "http://localhost", socket }: Peer,
  token: string,
  { jobId, seq, sender, toMember, toJob, text }: OutboxRow,
): Promise<{ status: number; type: string | undefined; body: string }> {
  const target = new URL(`${url.replace(/\/+$/, "")}/api/v1/jobs/${toJob}/peer-messages`);
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "idempotency-key": `message-${jobId}-${seq}`,
  };
  const options = {
    method: "POST",
    headers,
    socketPath: socket,
    agent: false,
    signal: AbortSignal.timeout(PATIENCE_MS),
  };
  return new Promise((resolve, reject) => {
    const request = (target.protocol === "https:" ? secureRequest : plainRequest)(target, options, (response) => {
      let body = "";
      response.setEncoding("utf8").on("data", (chunk: string) => {
        body += chunk;
        if (body.length > MOST_CHARS) request.destroy(new Error("its answer is too long"));
      });
      const type = response.headers["content-type"]?.split(";")[0];
      response.on("error", reject).on("end", () => resolve({ status: response.statusCode ?? 0, type, body }));
    });
    request.on("error", reject).end(JSON.stringify({ from: { member: sender, job: jobId }, to: toMember, text }));
  });
}
