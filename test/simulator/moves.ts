import type { MemberRow, TaskRow } from "../../src/store/schema.js";
import { isFinished } from "../../src/types/task.js";
import { complete, helpfulMove } from "./helpful-moves.js";
import { assignee, comment } from "./issues.js";
import type { Book } from "./ledger.js";
import { assignment, PATHS, PROFILES, team } from "./plans.js";
import { world } from "./world.js";

export type Call = [tool: string, args: object];

export interface Seat {
  book: Book;
  member: MemberRow;
  task: TaskRow | undefined;
  tools: string[];
}

/** Mostly a name that fits, since a refusal changes nothing. */
export function nameAmong<Row extends { name: string }>(rows: Row[], fits: (row: Row) => unknown): string {
  const fitting = rows.filter(fits);
  return world.random.pick(fitting.length > 0 && world.random.chance(0.85) ? fitting : rows).name;
}

/** Says who made an effect, so that the disk and the shell can hold that member to its permissions. */
function signed({ book, member }: Seat): string {
  return `${book.job.id}:${member.id}:${world.mark()}`;
}

function replan({ book: { tasks } }: Seat): object {
  const { random } = world;
  const named = (fits: (task: TaskRow) => boolean) => nameAmong(tasks, (task) => task.kind === "team" && fits(task));
  const parts = [
    () => ({ cancel: [named(({ status }) => status !== "completed")] }),
    () => ({
      revise: [{ name: named(({ status }) => /completed|failed|stale/.test(status)), instructions: "Again." }],
    }),
    () => ({ amend: [{ name: named(({ status }) => !isFinished(status)), roots: assignment().roots }] }),
    () => team(tasks, 2),
  ];
  return { ...random.pick(parts)(), ...(random.chance(0.2) && random.pick(parts)()) };
}

function message({ book, member }: Seat): object {
  const { random } = world;
  const to = random.chance(0.15) ? "*" : nameAmong(book.members, (other) => other.id !== member.id && !other.dismissed);
  return { to, text: `Hello ${world.mark()}.`, wait_for_reply: random.chance(0.35) };
}

function movesOf(seat: Seat): Record<string, [weight: number, args: () => object]> {
  const { random } = world;
  const { book, task } = seat;
  const hasTeam = book.job.counts.teammates > 0;
  const isChild = ({ parentId, kind }: TaskRow) => parentId === task?.id && kind === "subagent";
  const [child, parenting] = [() => nameAmong(book.tasks, isChild), book.tasks.some(isChild) ? 8 : 0.2];
  const path = () => {
    if (task?.assignment.apart && random.chance(0.3)) return `test/${random.pick(["a", "b"])}`;
    const root = random.chance(0.8) ? random.pick(task?.assignment.roots ?? []) : undefined;
    return `${root ?? random.pick(PATHS)}/${random.pick(["a", "a", "b", "secret"])}`;
  };
  const command = () => `${random.pick(["make", "deploy", "deploy"])} ${signed(seat)}`;
  return {
    complete: [task?.kind === "root" ? 2 : 12, () => complete()[1]],
    fail: [task?.kind === "root" ? 0.4 : 3, () => ({ reason: "No." })],
    verdict: [30, () => ({ accept: random.chance(0.6), reason: "I looked." })],
    pick: [30, () => ({ attempt: nameAmong(book.tasks, ({ status }) => status === "completed"), reason: "Best." })],
    write: [task?.assignment.apart ? 20 : 7, () => ({ path: path(), content: signed(seat) })],
    bash: [4, () => ({ command: command(), ...(random.chance(0.2) && { writes: [random.pick(PATHS)] }) })],
    task: [7, () => ({ ...assignment(), profile: random.pick(PROFILES), background: random.chance(0.5) })],
    task_steer: [parenting, () => ({ name: child(), text: `Mind ${world.mark()}.` })],
    task_stop: [parenting / 2, () => ({ name: child(), revert: random.chance(0.5) })],
    team_create: [hasTeam ? 1 : 25, () => team(book.tasks, 4)],
    team_replan: [hasTeam ? 25 : 0, () => replan(seat)],
    team_disband: [1, () => ({ reason: "Enough." })],
    team_send_message: [hasTeam ? 10 : 0, () => message(seat)],
    team_status: [0.5, () => ({})],
    ask_user: [2, () => ({ question: "Which?" })],
    issue_comment: [20, () => ({ body: comment() })],
    issue_create: [6, () => ({ title: "A part", body: "Do it.", assignee: assignee() })],
    issue_status: [2, () => ({ status: random.pick(["in_progress", "in_review", "blocked", "done"]) })],
    squad_record: [8, () => ({ outcome: random.pick(["action", "no_action", "failed"]), reason: "Assessed." })],
  };
}

/** The calls of one reply. None at all ends the turn, or earns a reminder. */
export function randomMoves(seat: Seat): Call[] {
  const { random } = world;
  if (random.chance(0.12)) return helpfulMove(seat);
  const choices = Object.entries(movesOf(seat))
    .filter(([tool]) => seat.tools.includes(tool))
    .map(([tool, [weight, args]]) => [weight, (): Call => [tool, args()]] as const);
  return Array.from({ length: random.pick([0, 1, 1, 1, 1, 1, 2, 3]) }, () => random.weighted(choices)());
}
