import fc from "fast-check";
import { expect, test } from "vitest";
import type { JobEvent } from "../../../types/event.js";
import type { Block } from "../transcript.js";
import { Stream } from "./stream.js";

const pieces = fc.array(fc.constantFrom("word ", "\n", "\n\n", "```\n", "- item", "  more"), {
  minLength: 1,
  maxLength: 25,
});
const replyAt = (seq: number, text: string): JobEvent => ({
  ...{ seq, jobId: "j", at: 0, member: "lead" },
  type: "step.reply",
  parts: [{ type: "text", text }],
});
const wordsIn = (text: string) => text.replace(/\s+/g, "");

test("each word is shown once and in order, whichever fragments are lost, early or late", () => {
  const draws = fc.infiniteStream(fc.integer({ min: 0, max: 9 }));
  const property = fc.property(fc.array(pieces, { minLength: 1, maxLength: 3 }), draws, (replies, dice) => {
    const stream = new Stream(0);
    const shown: Block[] = [];
    const fragments = replies.flatMap((parts, after) =>
      parts.map((text, index) => ({
        jobId: "j",
        member: "lead",
        kind: "text" as const,
        after,
        text,
        offset: parts.slice(0, index).join("").length,
      })),
    );
    const events = replies.map((parts, index) => [replyAt(index + 1, parts.join("")), parts.join("")] as const);
    while (fragments.length + events.length > 0) {
      const roll = dice.next().value;
      const [event, text = ""] = (roll === 0 && events.shift()) || [];
      const fragment = roll > 0 && fragments.shift();
      if (event) shown.push(...stream.merge(event, text.trim() ? [{ kind: "reply", text }] : [], true));
      if (fragment && roll > 1) stream.add(fragment);
      shown.push(...stream.takeFinished());
    }
    expect(wordsIn(shown.map((block) => ("text" in block ? block.text : "!")).join(""))).toBe(
      wordsIn(replies.flat().join("")),
    );
    expect(stream.current).toBeUndefined();
  });
  fc.assert(property, { seed: 17, numRuns: 500 });
});
