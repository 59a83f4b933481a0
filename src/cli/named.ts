import { nameKey } from "../types/name.js";
import { Refusal } from "../types/refusal.js";
import { some } from "./views/figures.js";

/** The task or member that a person means, or a refusal that lists the real ones. */
export function named<T extends { name: string }>(noun: "task" | "member", list: readonly T[], name: string): T {
  const key = nameKey(name);
  const found = list.findLast((each) => nameKey(each.name) === key);
  if (found) return found;
  const names = [...new Set(list.map((each) => each.name))];
  throw new Refusal(
    `unknown_${noun}`,
    `This job has no ${noun} named "${name}". It has: ${some(names, 30) || "none"}.`,
  );
}
