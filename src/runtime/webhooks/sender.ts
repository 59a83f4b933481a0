import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { redactor } from "../../config/environment.js";
import type { NotificationRow } from "../../store/notification-schema.js";
import type { JsonObject } from "../../types/json.js";
import { messageOf } from "../../types/refusal.js";
import type { Context } from "../context.js";
import { claim, nextDue, postpone, registerWebhooks, takeOut } from "./outbox.js";
import { payloadOf } from "./payload.js";

const LOOK_MS = 500;
const PATIENCE_MS = 10_000;
/** If a node dies in the middle of a post, another takes over after this long. */
const CLAIM_MS = 3 * PATIENCE_MS;
const PAUSE_MS = { first: 1000, longest: 60_000, longestAsked: 3_600_000 };
/** Refusals of the notification itself. It must not hold up those behind it. */
const FINAL = [400, 413, 422];

interface SenderOptions {
  workspaceId: string;
  /** The address under which people reach the server. */
  site: URL | string;
  log: Record<"info" | "warn", (message: string) => void>;
}

/** Why a receiver did not take a post, and how long a rest it asked for. */
interface Failure {
  reason: string;
  status?: number;
  afterMs?: number;
}

function idOf(url: string): string {
  return createHash("sha256").update(url).digest("hex");
}

/** Posts to the webhooks of the `notify` setting until the process closes its store. Any number of nodes may. */
export async function sendNotifications(context: Context, options: SenderOptions): Promise<void> {
  const { kernel, settings, node, pending } = context;
  const urls = settings.notify.map(({ url }) => url);
  const distinct = [...new Set(urls)];
  const owner = { workspaceId: options.workspaceId, home: node.home ?? "" };
  await kernel.store.write((session) => registerWebhooks(session, owner, distinct.map(idOf)));
  for (const url of distinct) {
    // The rest of the URL is a secret.
    const name = `The webhook notify[${urls.indexOf(url)}] at ${new URL(url).host}`;
    pending.add(new WebhookSender(context, options, url, name).run());
  }
}

class WebhookSender {
  private readonly id: string;
  private readonly redact: (text: string) => string;
  /** What the log last said was wrong. */
  private complaint: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly options: SenderOptions,
    private readonly url: string,
    private readonly name: string,
  ) {
    this.id = idOf(url);
    this.redact = redactor(context.env, context.settings);
  }

  async run(): Promise<void> {
    const { closed, warn } = this.context;
    while (!closed.aborted) {
      const mayHaveMore = await this.sendNext().catch(warn);
      await sleep(mayHaveMore ? 0 : LOOK_MS, undefined, { signal: closed }).catch(() => {});
    }
  }

  private async sendNext(): Promise<boolean> {
    const { store } = this.context.kernel;
    if (!(await store.read((session) => nextDue(session, this.id)))) return false;
    const row = await store.write((session) => claim(session, this.id, CLAIM_MS));
    if (!row) return false;

    const failure = await post(this.url, payloadOf(row, this.options.site, this.redact));
    const isOver = !failure || FINAL.includes(failure.status ?? 0);
    await store.write((session) => (isOver ? takeOut(session, row) : postpone(session, row, pauseAfter(row, failure))));
    this.report(failure, isOver);
    return isOver;
  }

  private report(failure: Failure | null, isOver: boolean): void {
    const { log } = this.options;
    if (!failure) {
      if (this.complaint) log.info(`${this.name} takes notifications again.`);
    } else if (isOver) {
      log.warn(`${this.name} refused a notification (${failure.reason}), which is dropped. It must take any JSON.`);
    } else if (failure.reason !== this.complaint) {
      log.warn(
        `${this.name} did not take a notification (${failure.reason}), which will be tried again. Check its URL.`,
      );
    }
    this.complaint = isOver ? undefined : failure?.reason;
  }
}

function pauseAfter({ tries }: NotificationRow, { afterMs = 0 }: Failure): number {
  const backoff = Math.min(PAUSE_MS.first * 2 ** (tries - 1), PAUSE_MS.longest);
  return Math.max(backoff, Math.min(afterMs, PAUSE_MS.longestAsked));
}

/** Follows no redirect, so nothing but the configured address is contacted. */
async function post(url: string, payload: JsonObject): Promise<Failure | null> {
  try {
    const { ok, status, headers, body } = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(payload),
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    await body?.cancel().catch(() => {});
    if (ok) return null;
    return { reason: `it answered ${status}`, status, afterMs: Number(headers.get("retry-after")) * 1000 || 0 };
  } catch (error) {
    const cause = (error as { cause?: NodeJS.ErrnoException }).cause;
    return { reason: cause?.code ?? messageOf(cause ?? error) };
  }
}
