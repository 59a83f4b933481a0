import fc from "fast-check";
import { expect, test } from "vitest";
import { table, wrap } from "./layout.js";
import { block, brief, disarm, paint, toned } from "./line.js";

const tricky = fc.constantFrom(
  "\x1b[2J",
  "\x9b",
  "\x7f",
  "\r",
  "\n",
  "\0",
  "\u202e",
  "\u2066",
  "\u2028",
  "\\",
  "é",
  "🙂",
);
const text = fc.array(fc.oneof(tricky, fc.string())).map((parts) => parts.join(""));

test("no text reaches a terminal as a command, and JSON keeps its value", () => {
  fc.assert(
    fc.property(text, (value) => {
      expect(paint([value, toned("bad", value)], false)).not.toMatch(/[\p{Cc}\u202e\u2066\u2028]/u);
      expect(JSON.parse(disarm(JSON.stringify(value)))).toBe(value);
    }),
    { seed: 1 },
  );
});

test("a program's colours are dropped, and its lines stay indented", () => {
  expect(block("\x1b[31mfailed\x1b[0m\r\nJob 1 completed\n")).toEqual(["  failed", "  Job 1 completed"]);
});

test("a brief text is one line, cut between characters", () => {
  expect(brief("a\n  b 🙂🙂🙂", 6)).toBe("a b 🙂…");
});

test("columns line up under wide characters", () => {
  const rows = table([
    ["前端", "x"],
    ["api", "y"],
    ["db", ""],
  ]);
  expect(rows.map((row) => paint(row, false))).toEqual(["前端  x", "api   y", "db"]);
});

test("wrapping keeps every space, and splits no wide character", () => {
  expect(wrap(["rm  ", toned("bad", " 前端 x")], 4).map((row) => paint(row, false))).toEqual(["rm  ", " 前", "端 x"]);
});
