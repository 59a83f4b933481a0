import type { Usage } from "../../types/transcript.js";
import type { RunHandle } from "../runner.js";
import { Draft } from "./draft.js";
import { faultOf, modelFault, windowFault } from "./faults.js";
import { imagesIn, imageTokens } from "./images.js";
import type { CallOptions } from "./sdk.js";
import type { Target } from "./target.js";
import { BYTES_PER_TOKEN, estimate, usageOf } from "./usage.js";

/** One run's way to its model. */
export interface Connection {
  run: RunHandle;
  target: Target;
  options: Omit<CallOptions, "prompt">;
  /** How long a provider may send nothing. */
  silenceMs: number;
}

/** A reply was stopped and charged, and the job's budget is now spent. */
export class BudgetSpent extends Error {}

/** A reply is measured after this much text, and at this interval for one that sends only keep-alives. */
const CHECK = { bytes: 1000, ms: 250 };
/** No model writes more in one reply. */
const LONGEST_REPLY = 128_000;
/** What Anthropic's package may add to the output limit for thinking. */
const THINKING = 32_000;
/** A reply may last this many times as long as a silence. */
const SILENCES = 12;

/** A request that is under way, or has ended in any manner. */
interface Attempt {
  draft: Draft;
  /** Of the reply so far. */
  bytes: number;
  /** What the request has used by Muster's own count. */
  estimated(): Usage;
}

/** Makes one request. It gives a reply that has ended, or throws. */
export async function callModel(
  connection: Connection,
  request: CallOptions,
  onDelta?: ReturnType<RunHandle["stream"]>,
): Promise<{ draft: Draft; usage: Usage }> {
  const { run, target } = connection;
  let input: number | undefined;
  const attempt: Attempt = {
    draft: new Draft(),
    bytes: 0,
    estimated() {
      input ??= tokensOf(request);
      const output = Math.ceil(attempt.bytes / BYTES_PER_TOKEN);
      return usageOf({ input, output, cached: 0, cacheWrite: 0 }, target.tariff);
    },
  };
  const { draft } = attempt;
  const isCounted = (): boolean => draft.tokens.input + draft.tokens.output > 0;
  // Some servers count nothing, and a budget must still run out.
  const used = (): Usage => (isCounted() ? usageOf(draft.tokens, target.tariff) : attempt.estimated());
  try {
    await stream(connection, request, attempt, onDelta);
    if (target.local && wasCut(draft.tokens.input, request)) {
      const sent = attempt.estimated().inputTokens;
      const what = `${target.name} read only ${draft.tokens.input} of about ${sent} tokens, so its server cut the prompt`;
      throw windowFault(what, target);
    }
    return { draft, usage: used() };
  } catch (error) {
    run.signal.throwIfAborted();
    if (error instanceof BudgetSpent) await run.report({ usage: attempt.estimated() });
    else if (isCounted() || attempt.bytes > 0) await run.report({ usage: used() });
    throw error;
  }
}

/** An image counts by its size in pixels, and not by the length of its base64. */
function tokensOf({ prompt, tools }: CallOptions): number {
  return imagesIn(prompt).reduce(
    (sum, data) => sum - Math.floor(data.length / BYTES_PER_TOKEN) + imageTokens(data),
    estimate(JSON.stringify([prompt, tools])),
  );
}

/**
 * A low count alone proves nothing, since a server may leave out what it had cached. A cut leaves a count that is also
 * the size of a window, and unlike that of the newest messages.
 */
function wasCut(count: number, { prompt, tools }: CallOptions): boolean {
  if (count < 1016 || Math.abs(count - 2 ** Math.round(Math.log2(count))) > 8) return false;
  // What an image costs differs too much between models.
  if (imagesIn(prompt).length > 0) return false;
  const lastReply = prompt.findLastIndex(({ role }) => role === "assistant");
  const news = lastReply < 0 ? 0 : estimate(JSON.stringify(prompt.slice(lastReply)));
  return count < 0.7 * estimate(JSON.stringify([prompt, tools])) && (count > 2 * news || count < news / 2);
}

async function stream(
  { run, target, silenceMs }: Connection,
  request: CallOptions,
  attempt: Attempt,
  onDelta?: ReturnType<RunHandle["stream"]>,
): Promise<void> {
  const client = await target.client();
  run.signal.throwIfAborted();
  const { draft } = attempt;
  const controller = new AbortController();
  const { signal } = controller;
  const abort = (): void => controller.abort();
  const stall = (message: string): void => controller.abort(faultOf({ message }, target, true));
  const outputLimit = (request.maxOutputTokens ?? LONGEST_REPLY) + (target.api === "anthropic" ? THINKING : 0);
  const limit = Math.min(target.window, outputLimit);
  let [streaming, inPieces, checked] = [false, false, 0];
  let reported: unknown;

  function check(): void {
    checked = attempt.bytes;
    const usage = attempt.estimated();
    if (run.overBudget(usage)) controller.abort(new BudgetSpent());
    // Twice, because the count is an estimate.
    else if (usage.outputTokens > 2 * limit) {
      const what = `${target.name} was stopped after about ${usage.outputTokens} tokens of a reply that would not end`;
      controller.abort(modelFault(what, "Check the model and its chat template"));
    }
  }

  async function read(): Promise<void> {
    // Raw chunks include keep-alives, which are all that a model sends while it thinks in private.
    const { stream } = await client.doStream({ ...request, abortSignal: signal, includeRawChunks: true });
    streaming = true;
    for await (const part of stream) {
      if (attempt.bytes - checked > CHECK.bytes && "delta" in part) check();
      if (signal.aborted) return;
      silence.refresh();
      draft.add(part);
      if (part.type === "text-delta" || part.type === "reasoning-delta")
        onDelta?.(part.type === "text-delta" ? "text" : "reasoning", part.delta);
      if (part.type === "tool-input-delta") inPieces = true;
      if ("delta" in part) attempt.bytes += Buffer.byteLength(part.delta);
      if (part.type === "tool-call" && !inPieces) attempt.bytes += Buffer.byteLength(part.input);
      if (part.type === "raw") reported ??= errorIn(part.rawValue);
    }
  }

  const silence = setTimeout(stall, silenceMs, `nothing came for ${silenceMs / 1000} seconds`);
  const deadline = setTimeout(stall, silenceMs * SILENCES, "the reply never ended");
  const checks = setInterval(check, CHECK.ms);
  run.signal.addEventListener("abort", abort);
  try {
    // A caller's own model need not honour the signal.
    await new Promise((resolve, reject) => {
      signal.addEventListener("abort", reject);
      read().then(resolve, reject);
    });
  } catch (error) {
    if (signal.aborted) throw signal.reason;
    abort();
    throw faultOf(reported ?? error, target, streaming, imagesIn(request.prompt).length > 0);
  } finally {
    for (const timer of [silence, deadline, checks]) clearTimeout(timer);
    run.signal.removeEventListener("abort", abort);
  }
  const error = reported ?? draft.error;
  if (error !== undefined) throw faultOf(error, target, true, imagesIn(request.prompt).length > 0);
  if (!draft.ending) throw faultOf({ message: "the reply was cut off" }, target, true);
}

/** The packages pass over some errors in mid-stream, and drop the details of others. */
function errorIn(chunk: unknown): unknown {
  const { error, object, response, choices } = (chunk ?? {}) as {
    error?: unknown;
    object?: string;
    response?: { error?: unknown };
    choices?: { error?: unknown }[];
  };
  return (object === "error" ? chunk : error || response?.error || choices?.[0]?.error) || undefined;
}
