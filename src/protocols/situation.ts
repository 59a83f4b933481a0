import type { MemberRow, MessageRow, TaskRow } from "../store/schema.js";
import type { TaskInput } from "../types/assignment.js";
import { HOST, PERSON } from "../types/name.js";
import { head, lines, listed, paragraphs } from "../types/text.js";

// What a member is told besides the results of its calls.

const INPUT_CHARS = 100_000;
/** What is left of those results once a context has been full. */
const RECALLED_INPUT_CHARS = 4000;
export const ROSTER_NAMES = 40;

export function instructionsOf(
  { profile }: Pick<MemberRow, "profile">,
  briefing: string,
  project: { profiles: string; instructions: string; skills: string },
): string {
  return paragraphs(
    briefing,
    project.profiles,
    profile.instructions,
    project.instructions && `The project's instructions:\n\n${project.instructions}`,
    project.skills,
  );
}

/** Follows the result of the call that first went there. */
export function localInstructions(text: string): string {
  return text && `[The project has more instructions for this part of it:]\n\n${text}`;
}

export function checksNote(commands: string[]): string {
  return lines(...commands.map((command) => `Check, which the host runs when you deliver: ${command}`));
}

function termsOf({ assignment: { roots, criteria, checks, outputSchema } }: TaskRow): string {
  return lines(
    roots.length > 0
      ? `Roots, where you may write: ${roots.includes(".") ? "the whole workspace" : listed(roots)}`
      : "It is read-only.",
    ...criteria.map((criterion) => `Criterion: ${criterion}`),
    checksNote(checks.map(({ command }) => command)),
    outputSchema && `Your output must match this schema: ${JSON.stringify(outputSchema)}`,
  );
}

function inputsText(inputs: Record<string, TaskInput>, chars: number): string {
  const all = Object.entries(inputs);
  const share = Math.max(200, Math.floor(chars / all.length));
  const shown = all
    .slice(0, chars / share)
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

/** What a member must know, in parts. Each is told once, again when it has changed, and after every compaction. */
export type Situation = Record<string, string>;

/** A revision comes first, since the rest is mostly known. `inShort`: there is little room. */
export function taskParts(task: TaskRow | null, inputs: Record<string, TaskInput>, inShort = false): Situation {
  if (!task) return { request: "", task: "You hold no task now, so you cannot write.", inputs: "" };
  if (task.kind === "review") return { task: task.assignment.goal };
  const { name, version, instructions, assignment, round } = task;
  const isRevised = round.handover === undefined ? version > 1 : instructions !== null;
  const title = task.kind === "root" ? "The job" : `Your task, "${name}"`;
  const again = instructions ?? "What it builds on has been revised. Bring your work up to date with it.";
  const of = task.kind === "root" ? "the job" : `your task "${name}"`;
  return {
    request: isRevised
      ? `${again}\n\nThat is what is wanted now, in version ${version} of ${of}. The earlier work is in place.`
      : "",
    task: paragraphs(`${title}:\n${assignment.goal}`, termsOf(task)),
    inputs: inputsText(inputs, inShort ? RECALLED_INPUT_CHARS : INPUT_CHARS),
    handover: round.handover ?? "",
  };
}

/** The same for the root task of a conversation, whose `turn` is all that changes from one version to the next. */
export function turnParts(task: TaskRow, isRecalled: boolean): Situation {
  const said = task.instructions ?? task.assignment.goal;
  const { handover } = task.round;
  const began = task.instructions !== null && `The conversation began with:\n${head(task.assignment.goal, 4000)}`;
  return {
    task: termsOf(task),
    handover: handover ? paragraphs(handover, began) : "",
    turn: isRecalled ? `This turn began with these words of the person's:\n${said}` : fromPerson(said),
  };
}

export const PLAN_FIRST =
  "The person wants a plan first. Until they approve one, nothing can be written, whatever your roots. Read what you need, then call propose_plan.";

export function attachedImage(name: string): string {
  return `The person has attached the image ${JSON.stringify(name)}.`;
}

export function attachedFile(name: string, text: string): string {
  return `The person has attached ${JSON.stringify(name)}:\n<attachment>\n${text.trimEnd()}\n</attachment>`;
}

export function checkedByPerson(runs: { command: string; passed: boolean; output: string }[]): string {
  const outcomes = runs.map(
    ({ command, passed, output }) => `\`${command}\` ${passed ? "passed." : `failed:\n${output}`}`,
  );
  return lines("The person has run the checks.", ...outcomes);
}

function fromPerson(text: string): string {
  return `Message from the person you work for:\n${text}`;
}

export function rosterNote(names: string[]): string {
  const more = names.length > ROSTER_NAMES ? " and others" : "";
  return names.length > 0 ? `The team: ${names.slice(0, ROSTER_NAMES).join(", ")}${more}.` : "";
}

/** What a member's commands will meet. */
export interface Machine {
  system: string;
  shell: string;
  date: string;
  /** The branch, or why there is none. */
  git: string;
  hasSandbox: boolean;
}

interface PreparedWorktree {
  setup?: string;
  copied?: string[];
  problems: string[];
}

export function placeNote(member: string, dir: string, worktree: PreparedWorktree | null): string {
  const here = `You are "${member}", working in ${dir}.`;
  if (!worktree) return here;
  const { setup, copied = [], problems } = worktree;
  const contents =
    copied.length > 0
      ? `It has its own copy of their installed dependencies (${listed(copied, 4)}), but no build output or other ignored files.`
      : "It began without the files that git ignores, such as installed dependencies.";
  return lines(here, "That is a git worktree, apart from the person's checkout.", !setup && contents, ...problems);
}

/** For a job's own branch, or the name of the person's: empty on a detached HEAD, and `null` with no repository. */
export function gitNote(branch: { name: string; base: string } | string | null): string {
  if (branch === null) return "not a repository";
  if (typeof branch === "string") return branch ? `branch ${branch}` : "detached HEAD";
  const review = branch.base && `, so \`git diff ${branch.base.slice(0, 12)}\` shows the job's changes`;
  return `accepted work is committed to ${branch.name}${review}`;
}

export function machineNote({ system, shell, date, git, hasSandbox }: Machine): string {
  const sandbox = hasSandbox ? "" : " There is no sandbox: commands act on the person's machine itself.";
  return `System: ${system}. Shell: ${shell}. Date: ${date}. Git: ${git}.${sandbox}`;
}

/** Instructions that were sent stay as they are, so a change to them comes as news. */
export function amendedInstructions(sent: string, current: string, wereAmended: boolean): string {
  if (sent === current) return wereAmended ? "Your instructions hold again as they were first given." : "";
  const [before, after] = [new Set(sent.split("\n\n")), new Set(current.split("\n\n"))];
  const dropped = [...before]
    .filter((each) => !after.has(each))
    .map((each) => `- ${head(each.replace(/\s+/g, " "), 100)}`);
  const added = [...after].filter((each) => !before.has(each));
  return paragraphs(
    dropped.length > 0 && lines("The passages of your instructions that begin like this no longer hold:", ...dropped),
    added.length > 0 && paragraphs("Your instructions now also say:", ...added),
  );
}

export const RECALLED = "Your context was summarised. This is where you stand; go on from there.";

export function memoryNote(index: string): string {
  return index && `Notes kept from earlier jobs, which memory_read opens:\n${index}`;
}

/** Each line of an agent's message is quoted, so that none can pass for a person's or the host's. */
export function messageText({ sender, fromId, text }: MessageRow): string {
  if (fromId === null && sender === HOST) return text;
  if (fromId === null && sender === PERSON) return fromPerson(text);
  const source = fromId === null ? "outside this job" : "an agent";
  return `Message from "${sender}" (${source}):\n${text.replace(/^/gm, "> ")}`;
}
