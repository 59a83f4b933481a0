import type { Key } from "ink";
import type { ApprovalRecord } from "../../types/status.js";
import { isQuestion } from "../views/call.js";

/** A request on screen, and how far the person has got with it. */
export interface Prompt {
  approval: ApprovalRecord;
  /** The answer or the reason being typed; `null` while the choice is yes, always or no. */
  typed: string | null;
  /** The first visible line of a request that is taller than the screen. */
  scroll: number;
}

export type Answer = { kind: "approve"; always: boolean } | { kind: "deny" | "reply" | "pick"; text: string };

const PAGE = 10;

export function promptFor(approval: ApprovalRecord): Prompt {
  return { approval, typed: isQuestion(approval) ? "" : null, scroll: 0 };
}

/** An attempt's own number, unless some attempt's has two digits. */
export function keyFor({ choices = [] }: ApprovalRecord, choice: string): string {
  return choices.every((each) => /-\d$/.test(each)) ? choice.slice(-1) : String(choices.indexOf(choice) + 1);
}

export function press(prompt: Prompt, input: string, key: Partial<Key>): Prompt | Answer {
  const move = (key.downArrow ? 1 : 0) - (key.upArrow ? 1 : 0) + (key.pageDown ? PAGE : 0) - (key.pageUp ? PAGE : 0);
  if (move !== 0) return { ...prompt, scroll: Math.max(0, prompt.scroll + move) };
  if (prompt.typed !== null) return type(prompt, prompt.typed, input, key);
  if (key.ctrl || key.meta) return prompt;

  const choice = input.toLowerCase();
  const { choices } = prompt.approval;
  const picked = choices?.slice(0, 9).find((each) => keyFor(prompt.approval, each) === choice);
  if (picked) return { kind: "pick", text: picked };
  if (choice === "y" && !choices) return { kind: "approve", always: false };
  if (choice === "a" && prompt.approval.like.length > 0) return { kind: "approve", always: true };
  return choice === "n" ? { ...prompt, typed: "" } : prompt;
}

function type(prompt: Prompt, before: string, input: string, key: Partial<Key>): Prompt | Answer {
  const question = isQuestion(prompt.approval);
  if (key.escape) return { ...prompt, typed: question ? "" : null };
  if (key.backspace || key.delete) return { ...prompt, typed: [...before].slice(0, -1).join("") };
  if (key.ctrl || key.meta) return input === "u" ? { ...prompt, typed: "" } : prompt;

  // Fast typing and pasting arrive as one piece, in which only a last line break is Enter.
  const typed = before + input.replace(/[\r\n]+$/, "").replace(/\s/g, " ");
  const text = typed.trim();
  if (!(key.return || /[\r\n]$/.test(input)) || (question && !text)) return { ...prompt, typed };
  return { kind: question ? "reply" : "deny", text };
}
