import fc from "fast-check";
import { expect, test } from "vitest";
import { isNote, readMentions, writeMention } from "./mentions.js";

const coder = { type: "agent", id: "0a1b-2c" } as const;
const at = writeMention(coder, "coder");

test("what is written is read back, whatever the name", () => {
  const party = fc.record(
    { type: fc.constantFrom("agent", "squad", "user"), id: fc.uuid() },
    { noNullPrototype: true },
  );
  const name = fc.string({ unit: fc.constantFrom(..."ab é🙂[]()<>`*_\\!#&;:\n\r\t", "](mention://agent/x)") });
  fc.assert(
    fc.property(party, name, name, (who, one, other) => {
      expect(readMentions(`Ask ${writeMention(who, one)}, then ${writeMention(coder, other)}.`)).toEqual([who, coder]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ["a plain name", "@coder please"],
  ["inline code", `\`${at}\``],
  ["a fence", `~~~\n${at}\n~~~`],
  ["an indented block", `    ${at}`],
  ["a quotation", `> - ${at}`],
  ["a quotation's lazy line", `> They said\n${at}`],
  ["an image", `!${at}`],
  ["a bare address in angle brackets", "<mention://agent/0a1b-2c>"],
  ["a link that shows no @", "[the docs](mention://agent/0a1b-2c)"],
  ["an HTML comment", `<!-- ${at} -->`],
])("%s is text", (_, body) => expect(readMentions(body)).toEqual([]));

test("a mention counts once, in a list, after a quotation and with CRLF", () => {
  expect(readMentions(`> quoted\r\n\r\n- **${at}**\r\n- ${at.toUpperCase()}`)).toEqual([coder]);
});

test("only /note as the first word makes a note", () => {
  expect([" /note x", "/NOTE", "/notes", "a /note"].map(isNote)).toEqual([true, true, false, false]);
});
