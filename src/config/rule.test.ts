import { expect, test } from "vitest";
import { parseRule } from "./rule.js";

test.each([
  ["Bash", "Bash", null],
  [" bash (git push *) ", "Bash", "git push *"],
  ["Bash(echo $(date) $(id))", "Bash", "echo $(date) $(id)"],
  ["READ(.env)", "Read", ".env"],
  ["MultiEdit(app/(shop)/**)", "Edit", "app/(shop)/**"],
  ["Task(explorer)", "Agent", "explorer"],
  ["mcp__Git-Hub__*", "mcp__Git-Hub__*", null],
  ["WebFetch(domain:example.com)", "WebFetch", "domain:example.com"],
])("%j is a rule", (text, tool, specifier) => {
  expect(parseRule(text)).toEqual({ tool, specifier });
});

test.each(["example.com", "domain:", "domain:https://example.com", "domain:example.com/docs", "domain:localhost:3000"])(
  "WebFetch(%s) is refused, since it would match nothing",
  (specifier) => expect(() => parseRule(`WebFetch(${specifier})`)).toThrow("WebFetch(domain:example.com)"),
);

test.each(["", "git push", "Bash(rm *", "Bash()", "(x)", "Bash(a) b", "Bash(a), Read(b)", "Bsah(rm *)"])(
  "%j is refused",
  (text) => expect(() => parseRule(text)).toThrow(expect.objectContaining({ code: "bad_rule" })),
);
