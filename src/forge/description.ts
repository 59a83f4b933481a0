import type { Publication } from "../store/pull-request-schema.js";
import type { CheckResult } from "../types/delivery.js";
import { head, lines, paragraphs } from "../types/text.js";
import { totalOf } from "../types/transcript.js";
import { printable } from "./commit-message.js";
import { type Delivered, keyOf, withChanges } from "./deliveries.js";
import type { Work } from "./work.js";

// What Muster writes on a forge. It appears under the person's name, so an agent's words are always quoted there.

/** With these, the whole stays well below the 65,536 characters that GitHub takes. */
const SUMMARY_CHARS = 20_000;
const MOST_CHECKS = 40;
const MOST_REVIEWS = 10;

const END = "<!-- /muster -->";

export function markerOf(id: string, what: string): string {
  return `<!-- muster ${id} ${what} -->`;
}

/** A reply that quotes one of Muster's comments is the person's own. */
export function markerIn(comment: string): string | undefined {
  return /(?:^|\n)(<!-- muster \S+ \S+ -->)\s*$/.exec(comment)?.[1];
}

/** In a quote, nothing is a command to a bot, and no open block hides what follows. Nobody is mentioned. */
function quoted(text: string, length: number): string {
  const parts = head(printable(text).trim(), length)
    .replaceAll("<!--", "<\u2060!--")
    .split(/(`[^`\n]*`)/);
  const calm = parts.map((part, at) => (at % 2 === 1 ? part : part.replace(/(?<![\w/])@(?=\w)/g, "@\u2060")));
  return calm.join("").replace(/^/gm, "> ");
}

function code(text: string): string {
  const line = head(printable(text).replace(/\s+/g, " "), 200).replaceAll("<!--", "<\u2060!--");
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `\`${line}\``;
}

function summaries(deliveries: Delivered[]): string {
  const text = paragraphs(...deliveries.map(({ summary }) => summary.trim()));
  return text && quoted(text, SUMMARY_CHARS);
}

/** The latest result of each command. */
function checkList(deliveries: Delivered[]): string {
  const results = deliveries.flatMap((each) => [
    ...each.parts.flatMap(({ checks }) => checks),
    ...(each.rechecks ?? []),
    ...each.checks,
  ]);
  const latest = [...new Map(results.map((result) => [result.command, result])).values()];
  const row = ({ command, passed, setBy }: CheckResult): string =>
    `- ${code(command)} ${passed ? "passed" : "**failed**"}${setBy === "author" ? " (the agent chose this check)" : ""}`;
  const sorted = latest.toSorted((left, right) => Number(left.passed) - Number(right.passed));
  return lines(
    ...sorted.slice(0, MOST_CHECKS).map(row),
    sorted.length > MOST_CHECKS && `- and ${sorted.length - MOST_CHECKS} more`,
  );
}

function reviews(deliveries: Delivered[]): string {
  const all = deliveries.flatMap((each) => [...each.parts, each]).flatMap(({ review }) => review ?? []);
  return paragraphs(
    ...all
      .slice(-MOST_REVIEWS)
      .map(
        ({ accept, reason }) => `A reviewing agent ${accept ? "accepted" : "rejected"} it:\n\n${quoted(reason, 1000)}`,
      ),
  );
}

const NOT_CHECKED = "**Not checked.** No independent check has passed on the final result.";

function costOf({ usage }: Work): string {
  const tokens = `${totalOf(usage).tokens.toLocaleString("en-US")} tokens`;
  return usage.costUsd === null ? `${tokens} (no price is known)` : `$${usage.costUsd.toFixed(2)}, for ${tokens}`;
}

/** `deliveries` are those that this pull request holds. What answers a round is said in a comment, and not here too. */
export function describe(
  id: string,
  work: Work,
  deliveries: Delivered[],
  { closes, answers = [] }: Pick<Publication, "closes" | "answers">,
): string {
  const skipped = deliveries.at(-1)?.skipped ?? [];
  const [checks, reviewed] = [checkList(deliveries), reviews(deliveries)];
  return paragraphs(
    markerOf(id, "description"),
    summaries(withChanges(deliveries.filter((each) => !answers.includes(keyOf(each))))),
    skipped.length > 0 && `It left out:\n\n${quoted(lines(...skipped.map((each) => `- ${each}`)), 4000)}`,
    closes !== undefined && `Closes #${closes}`,
    "### Checks",
    checks && `Muster ran these itself:\n\n${checks}`,
    !work.checked && NOT_CHECKED,
    reviewed && `### Review\n\n${reviewed}`,
    `### Cost\n\n${costOf(work)}`,
    END,
  );
}

/** Whatever a person has written around Muster's part stays. If they have removed that part, it stays removed. */
export function redescribe(id: string, body: string, description: string): string {
  const start = body.indexOf(markerOf(id, "description"));
  const end = body.indexOf(END, start);
  return start < 0 || end < 0 ? body : body.slice(0, start) + description + body.slice(end + END.length);
}

/** The one answer to a round of feedback. `commit` is what the round has pushed. */
export function answer(about: string, work: Work, deliveries: Delivered[], commit: string | undefined): string {
  if (work.state !== "completed") {
    const why = quoted(work.failure ?? "It was stopped.", 4000);
    return paragraphs(`Muster could not deal with ${about}, and has pushed nothing.`, why);
  }
  return paragraphs(
    commit ? `Muster has pushed ${commit} for ${about}.` : `Muster has looked at ${about}, and changed nothing.`,
    summaries(deliveries),
    checkList(deliveries),
    commit && !work.checked && NOT_CHECKED,
  );
}

export function givingUp(about: string, rounds: number): string {
  return `Muster has stopped after ${rounds} rounds with no word from a person. It has not dealt with ${about}.`;
}

export const HOW_TO_GO_ON = "A comment from someone with write access lets it go on, while Muster is watching.";
