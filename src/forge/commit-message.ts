import { paragraphs } from "../types/text.js";
import { type Delivered, withChanges } from "./deliveries.js";

const SUBJECT_CHARS = 72;

/** Git refuses a NUL, and a terminal would obey an escape in the log. */
export function printable(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[^\P{Cc}\n\t]/gu, "");
}

function shortened(text: string, length: number): string {
  const letters = [...text];
  if (letters.length <= length) return text;
  const start = letters.slice(0, length).join("");
  return `${/^(.{20,})\s/.exec(start)?.[1] ?? letters.slice(0, length - 1).join("")}…`;
}

function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

export function subjectOf(deliveries: Delivered[]): string {
  const [first] = withChanges(deliveries);
  const title = oneLine(first?.title ?? "");
  if (title) return title;
  const line = oneLine(
    printable(first?.summary ?? "")
      .trim()
      .split("\n")[0] ?? "",
  ).replace(/^#+ /, "");
  return shortened(line, SUBJECT_CHARS) || "Update the changes";
}

/** `jobId` stands in if there is no delivery, as after an undo. */
export function commitMessage(deliveries: Delivered[], jobId: string): string {
  const subject = subjectOf(deliveries);
  const told = withChanges(deliveries);
  const body = paragraphs(...told.map(({ summary }) => printable(summary).trim()));
  const rest = `${body}\n`.startsWith(`${subject}\n`) ? body.slice(subject.length).trim() : body;
  const jobs = new Set(told.length > 0 ? told.map((each) => each.jobId) : [jobId]);
  return `${paragraphs(subject, rest, [...jobs].map((id) => `Muster-Job: ${id}`).join("\n"))}\n`;
}
