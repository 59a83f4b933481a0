import { expect, test } from "vitest";
import { typedName, withMentions } from "./mentions";

const picked = [
  { name: "Code", mention: "[1]" },
  { name: "Code review", mention: "[2]" },
];

test("turns only picked names into mentions, the longest first", () => {
  expect(withMentions("@Code review, (@Code) and @Coder, a@Code, @Docs", picked)).toBe(
    "[2], ([1]) and @Coder, a@Code, @Docs",
  );
});

test("offers names after an @ that starts a word", () => {
  expect(["@", "ask @Co", "me@ex", "@Code "].map(typedName)).toEqual(["", "Co", undefined, undefined]);
});
