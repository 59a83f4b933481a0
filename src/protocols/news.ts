import type { Project } from "../config/project.js";
import type { TaskInput } from "../nouns/assignment.js";
import { HOST, PERSON } from "../nouns/name.js";
import { head, lines, listed, paragraphs } from "../nouns/text.js";
import type { MemberRow, MessageRow, TaskRow } from "../store/schema.js";

// What a member is told besides the results of its calls.

const INPUT_CHARS = 100_000;
const GOAL_CHARS = 4000;
export const ROSTER_NAMES = 40;

export function instructionsOf({ profile }: Pick<MemberRow, "profile">, briefing: string, project: Project): string {
  const skills = project.skills.filter(({ name }) => profile.skills?.includes(name) ?? true);
  return paragraphs(
    briefing,
    profile.instructions,
    project.instructions && `The project's instructions:\n\n${project.instructions}`,
    skills.length > 0 &&
      lines(
        "Skills. When one fits your task, read its file first:",
        ...skills.map(({ name, description, path }) => `- ${name} (${path}): ${description}`),
      ),
  );
}

function termsOf({ assignment: { roots, criteria, checks, outputSchema } }: TaskRow): string {
  return lines(
    roots.length > 0
      ? `Roots, where you may write: ${roots.includes(".") ? "the whole workspace" : listed(roots)}`
      : "It is read-only.",
    ...criteria.map((criterion) => `Criterion: ${criterion}`),
    ...checks.map(({ command }) => `Check, which the host runs when you deliver: ${command}`),
    outputSchema && `Your output must match this schema: ${JSON.stringify(outputSchema)}`,
  );
}

function inputsText(inputs: Record<string, TaskInput>): string {
  const all = Object.entries(inputs);
  const share = Math.max(200, Math.floor(INPUT_CHARS / all.length));
  const shown = all
    .slice(0, INPUT_CHARS / share)
    .map(([name, { version, summary, paths, output }]) =>
      head(
        lines(
          `From "${name}" (version ${version}): ${summary}`,
          paths.length > 0 && `Paths: ${listed(paths)}`,
          output !== undefined && `Output: ${JSON.stringify(output)}`,
        ),
        share,
      ),
    );
  const rest = all.length - shown.length;
  return paragraphs(all.length > 0 && "It builds on these results.", ...shown, rest > 0 && `And ${rest} more.`);
}

export function briefOf(task: TaskRow, inputs: Record<string, TaskInput>): string {
  if (task.kind === "review") return task.assignment.goal;
  const { name, version, instructions, assignment } = task;
  const again = instructions ?? "What it builds on has been revised. Bring your work up to date with it.";
  return paragraphs(
    `${task.kind === "root" ? "The job" : `Your task, "${name}"`}:\n${assignment.goal}`,
    termsOf(task),
    inputsText(inputs),
    version > 1 && `This is version ${version}, and the earlier work is in place. What is wanted now:\n${again}`,
  );
}

export function memoryNote(index: string): string {
  return index && `Notes kept from earlier jobs, which memory_read opens:\n${index}`;
}

/** Each line of an agent's message is quoted, so that none can pass for a person's or the host's. */
export function messageText({ sender, fromId, text }: MessageRow): string {
  if (fromId === null && sender === HOST) return text;
  if (fromId === null && sender === PERSON) return `Message from the person you work for:\n${text}`;
  const source = fromId === null ? "outside this job" : "an agent";
  return `Message from "${sender}" (${source}):\n${text.replace(/^/gm, "> ")}`;
}

export interface Standpoint {
  member: MemberRow;
  task: TaskRow | null;
  dir: string;
  /** The team's names, or more of them than are shown. */
  roster: string[];
}

/** The last message of every request. Once the brief has been summarised away, it carries the whole goal. */
export function situationOf({ member, task, dir, roster }: Standpoint): string {
  const more = roster.length > ROSTER_NAMES ? " and others" : "";
  const isSummarised = member.turn.keepFrom > 0;
  const goalChars = isSummarised ? Infinity : GOAL_CHARS;
  const goal = task?.kind === "review" && !isSummarised ? "the review above." : task?.assignment.goal;
  const title = task?.kind === "team" ? `Your task, "${task.name}"` : "Your task";
  return lines(
    "[Your situation. The host rewrites this at every step; it needs no answer.]",
    `You are "${member.name}", working in ${dir}.`,
    roster.length > 0 && `The team: ${roster.slice(0, ROSTER_NAMES).join(", ")}${more}.`,
    goal ? `${title}: ${head(goal, goalChars)}` : "You hold no task now, so you cannot write.",
    task?.instructions && `Its latest revision: ${head(task.instructions, goalChars)}`,
    task && task.kind !== "review" && termsOf(task),
  );
}
