import { expect, test } from "vitest";
import type { Fragment } from "../../src/server/wire";
import { current, type Piece, splitFinished, withFragment } from "./pieces";

const fragment = (offset: number, text: string, more: Partial<Fragment> = {}): Fragment => ({
  ...{ jobId: "j", member: "lead", kind: "text", after: 5, offset, text },
  ...more,
});
const piecesOf = (...fragments: Fragment[]) => fragments.reduce<Piece[]>(withFragment, []);
const textsOf = (pieces: Piece[]) => pieces.map(({ text }) => text);

test("joins fragments, and marks where some were lost", () => {
  expect(textsOf(piecesOf(fragment(0, "ab"), fragment(2, "cd"), fragment(9, "z")))).toEqual(["abcd … z"]);
  expect(textsOf(piecesOf(fragment(7, "late")))).toEqual(["… late"]);
});

test("a retry replaces the attempt before it, even if its start was lost", () => {
  expect(textsOf(piecesOf(fragment(0, "first"), fragment(0, "again")))).toEqual(["again"]);
  expect(textsOf(piecesOf(fragment(0, "first"), fragment(2, "ain")))).toEqual(["… ain"]);
  const thought = (text: string) => fragment(0, text, { kind: "reasoning" });
  expect(textsOf(piecesOf(thought("hm"), fragment(0, "first"), thought("ah")))).toEqual(["ah"]);
});

test("a piece stays until its step is stored, or the log shows that none was", () => {
  const pieces = piecesOf(fragment(0, "one"), fragment(0, "two", { after: 8 }));
  expect(textsOf(current(pieces, { settled: 5, seq: 5 }))).toEqual(["one", "two"]);
  expect(textsOf(current(pieces, { settled: 6, seq: 6 }))).toEqual(["two"]);
  expect(textsOf(current(pieces, { settled: 5, seq: 8 }))).toEqual(["two"]);
  expect(current(pieces, { settled: 9, seq: 9 })).toEqual([]);
});

test("Markdown is not split inside a code block or a list item", () => {
  expect(splitFinished("a\n\nb\n\nc")).toEqual(["a\n\nb", "\n\nc"]);
  expect(splitFinished("a\n\n```\nb\n\nc")).toEqual(["a", "\n\n```\nb\n\nc"]);
  expect(splitFinished("- a\n\n  b")).toEqual(["", "- a\n\n  b"]);
});
