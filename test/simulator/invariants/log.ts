import type { Change } from "../ledger.js";
import { world } from "../world.js";

export function checkTranscripts({ after, events }: Change): void {
  world.expect(after.events.length === after.job.seq, "the log has no gap", `it ends at ${after.events.length}`);
  for (const { body, memberId, seq } of events) {
    if (body.type !== "step.reply" && body.type !== "step.result") continue;
    const earlier = after.events.filter((event) => event.memberId === memberId && event.seq < seq).map((e) => e.body);
    if (body.type === "step.result") {
      // Such a call would do nothing, and no other invariant would notice.
      world.expect(!/is not a function/.test(body.text), "the stand-ins are whole", `${body.tool}: ${body.text}`);
      const twin = earlier.find(
        (old) => old.type === body.type && old.reply === body.reply && old.index === body.index,
      );
      world.expect(!twin, "each call has one result", `${body.tool} of "${body.member}" has two`);
    } else if (body.model) {
      // A contender that takes over has none of the earlier replies.
      const since = after.members[(memberId ?? 0) - 1]?.turn.keepFrom ?? 0;
      const own = after.events.filter((event) => event.memberId === memberId && event.seq >= since && event.seq < seq);
      const [said, last] = [body, own.findLast((event) => event.body.type === "step.reply")?.body].map((reply) =>
        (reply as { parts: { text?: string }[] } | undefined)?.parts[0]?.text?.split(" "),
      );
      const detail = `"${body.member}" was asked again after ${said?.[2]}`;
      world.expect(said?.[2] === (last?.[0] ?? "nothing"), "no model call is paid for twice", detail);
      const hasNews = earlier.at(-1)?.type !== "step.reply";
      world.expect(hasNews, "waiting is free", `"${body.member}" was asked with nothing new to read`);
    }
  }
}

/** The next contender is told again what a person wrote to the one before. */
const isHandover = ({ body }: Change["events"][number]) => "text" in body && body.text.includes("You take over");

export function checkMessages({ before, after, events }: Change): void {
  const ONCE = "each message is consumed once";
  const inputs = events.filter(({ body }) => body.type === "step.input");
  if (inputs.length === 0 && after.messages === before?.messages) return;

  for (const { id, toId, text, consumedBy, sender } of after.messages) {
    const was = before?.messages[id - 1]?.consumedBy ?? null;
    // Only the text of agents and people is sure to be unlike any other.
    const isUnique = /^(Hello|Mind|Listen|Go on) x/.test(text);
    const showing = inputs.filter(
      ({ memberId, body }) => memberId === toId && "text" in body && body.text.includes(text.split("\n")[0] ?? ""),
    );
    if (was !== null) world.expect(consumedBy === was, ONCE, `message ${id} was consumed again`);
    if (was === null && consumedBy !== null) {
      const isShown = showing.some(({ seq }) => seq === consumedBy);
      world.expect(isShown, ONCE, `message ${id} from ${sender} counts as read, and was never shown`);
    } else if (isUnique && !(was !== null && showing.every(isHandover)))
      world.expect(showing.length === 0, ONCE, `message ${id} was shown, and not consumed by that`);
  }
}
