import { expect, test } from "vitest";
import { typedName, withMentions, withNames } from "./mentions";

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

test("shows a saved comment's mentions as names, unless saving it again would make more of them", () => {
  const mention = "[@a\\_b](mention://agent/1)";
  expect(withNames(`${mention} go`)).toEqual({ text: "@a_b go", picked: [{ name: "a_b", mention }] });
  expect(withNames(`${mention} or @a_b`)).toEqual({ text: `${mention} or @a_b`, picked: [] });
});
