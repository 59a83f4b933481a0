import type { CallOptions, ModelObject } from "../../src/runners/model/sdk.js";
import { BYTES_PER_TOKEN, estimate } from "../../src/runners/model/usage.js";
import { helpfulMove } from "./helpful-moves.js";
import { cutReplies } from "./invariants/budget.js";
import type { Call, Seat } from "./moves.js";
import { randomMoves } from "./moves.js";
import { LEASE_MS, world } from "./world.js";

const FAULTS = [
  { statusCode: 500 },
  { statusCode: 429, responseHeaders: { "retry-after-ms": "300" } },
  { statusCode: 401 },
  { statusCode: 400 },
];

/** Agents see the ledger, which saves them from reading their prompts. */
function seatOf({ headers = {}, tools = [] }: CallOptions): Seat | undefined {
  const book = world.ledger.books.get(headers["x-muster-job"] ?? "");
  const member = book?.members.findLast(({ name }) => name === headers["x-muster-member"]);
  return (
    book && member && { book, member, task: book.tasks[(member.taskId ?? 0) - 1], tools: tools.map((t) => t.name) }
  );
}

/** Each reply names the one before it in its prompt, which shows a call that was made twice. */
function signature({ prompt }: CallOptions): string {
  const last = prompt.findLast(({ role }) => role === "assistant")?.content[0] as { text: string } | undefined;
  return `${world.mark()} after ${last?.text.split(" ")[0] ?? "nothing"}`;
}

function* partsOf(text: string, calls: Call[], isCut: boolean) {
  yield { type: "text-delta", id: "text", delta: text };
  if (isCut) return;
  for (const [index, [toolName, args]] of calls.entries())
    yield { type: "tool-call", toolCallId: `call${index}`, toolName, input: JSON.stringify(args) };
  yield { type: "finish", finishReason: "stop", usage: { inputTokens: 90, outputTokens: 10 } };
}

/** An AI SDK language model that acts at random while the storm lasts, and helpfully afterwards. */
export const model = {
  specificationVersion: "v2",
  provider: "simulated",
  modelId: "agent",
  async doStream(request: CallOptions) {
    const { random, scheduler } = world;
    const [seat, isRandom] = [seatOf(request), world.stormy];
    if (!seat) throw new Error("A model was called for a member that does not exist.");
    world.count("model calls");
    world.moves++;
    const calls = isRandom ? randomMoves(seat) : helpfulMove(seat);
    // Faults at random moments seldom leave a process with a reply to store after its lease is gone.
    if (isRandom && world.weather.nodes > 1 && random.chance(2 * world.weather.faults)) {
      world.note("freezes in a model call");
      scheduler.current.frozenUntil = scheduler.now + 3 * LEASE_MS;
    }
    await scheduler.sleep(random.chance(0.1) ? random.between(50, 400) : random.between(1, 30));
    if (isRandom && random.chance(0.04)) {
      world.note("model faults");
      throw Object.assign(new Error("No."), random.pick(FAULTS));
    }
    const isCut = isRandom && random.chance(0.01);
    const text = signature(request);
    if (isCut) {
      const tokens =
        estimate(JSON.stringify([request.prompt, request.tools])) + Math.ceil(text.length / BYTES_PER_TOKEN);
      cutReplies.set(seat.book.events, [...(cutReplies.get(seat.book.events) ?? []), tokens]);
    }
    return { stream: partsOf(text, calls, isCut) };
  },
} as unknown as ModelObject;

/** A member that is a function. */
export async function tally() {
  const { random, scheduler } = world;
  world.count("function calls");
  await scheduler.sleep(random.between(0, 30));
  if (world.stormy && random.chance(0.1)) throw new Error("No.");
  return { summary: "Counted.", no_changes: true };
}
