import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { LiveJob } from "../../api.js";
import { UNRECORDED } from "../../runtime/trial.js";
import { Refusal } from "../../types/refusal.js";
import { head, tail } from "../../types/text.js";
import { runProcess } from "../../workspace/process.js";
import { table } from "../terminal/layout.js";
import { block, brief, type Line, toned } from "../terminal/line.js";
import { parseDollars, parseDuration, parseTokens, parseTurn } from "../values.js";
import { count, duration, some, spending, tokens } from "../views/figures.js";
import { patchLines } from "../views/patch.js";
import { commitLines, pullLines } from "../views/pull-request.js";
import { taskRow } from "../views/task.js";
import { lastLines } from "./calls.js";
import type { Chat } from "./chat.js";
import { checkMark } from "./transcript.js";

/** What a line that is being carried out has besides the conversation. */
export interface Errand {
  /** Aborted when the person cancels it. */
  signal: AbortSignal;
  onOutput?(text: string): void;
  /** Closes the conversation. */
  quit(): void;
}

interface Command {
  args?: string;
  help: string;
  /** Many projects have a command of this name, and theirs then has it. */
  givesWay?: boolean;
  run(chat: Chat, args: string, errand: Errand): Promise<void> | void;
}

const SHELL = { timeoutMs: 3_600_000, chars: 30_000, lines: 200 };

export const COMMANDS: Record<string, Command> = {
  help: { help: "list the commands and keys", run: help },
  diff: { args: "[TURN|last]", help: "show the conversation's changes, or one turn's", run: diff },
  undo: { args: "[TURN|all]", help: "take back the last turn that changed files", run: undo },
  redo: { help: "put back what the last undo took", run: (chat) => restore(chat, { redo: true }) },
  commit: { help: "commit the conversation's changes, and nothing else", run: commit, givesWay: true },
  pr: { args: "[watch]", help: "open or update a pull request; with watch, follow it too", run: pr, givesWay: true },
  check: { args: "[COMMAND]", help: "run the checks now, after adding this one", run: check },
  model: { args: "[PROVIDER/ID]", help: "show the model, or go on with another", run: model },
  plan: { args: "[TEXT]", help: "have a plan approved before anything is written", run: plan },
  compact: { help: "summarise the conversation before its next step", run: compact },
  cost: { help: "show what has been spent", run: cost },
  budget: { args: "LIMIT", help: "raise a spent budget, as in 40m, $10 or 2h", run: budget },
  team: { args: "[TEXT]", help: "show the team, or ask for one", run: team },
  new: { help: "start another conversation", run: startAnother },
  resume: { args: "[JOB|WORDS]", help: "list earlier conversations, or reopen one", run: resume },
  web: { help: "give a link to this conversation in the browser", run: web },
  exit: { help: "leave; nothing is lost", run: (_chat, _args, { quit }) => quit() },
};

const KEYS = [
  ["@path", "attach a file or an image"],
  ["@member TEXT", "write to a teammate"],
  ["!command", "run it in your shell, and show the lead its output"],
  ["Esc", "interrupt"],
  ["Ctrl-J", "a new line; so is Shift-Enter, or \\ and Enter"],
  ["↑, Ctrl-R", "earlier messages, and a search of them"],
  ["Ctrl-O", "show the last result in full"],
  ["Ctrl-D", "leave"],
];

/** Carries out a line that the person has entered. */
export async function enter(chat: Chat, line: string, errand: Errand): Promise<void> {
  if (/^!\s*\S/.test(line)) return shell(chat, line.slice(1).trim(), errand);
  const [, name, args = ""] = /^\/([^\s/]+)(?:\s(.*))?$/s.exec(line) ?? [];
  const key =
    name
      ?.toLowerCase()
      .replace(/^quit$/, "exit")
      .replace(/^clear$/, "new") ?? "";
  const own = Object.hasOwn(COMMANDS, key) ? COMMANDS[key] : undefined;
  if (own && !(own.givesWay && (await chat.project())?.commands.has(key))) return own.run(chat, args.trim(), errand);
  if (name !== undefined) await chat.checkCommand(line);
  await chat.say(line.trim());
}

async function shell(chat: Chat, command: string, { signal, onOutput }: Errand): Promise<void> {
  const { env } = chat.cli;
  const launch = { program: env.SHELL || "sh", args: ["-c", command], cwd: chat.dir, env, processes: UNRECORDED };
  const { exitCode, output } = await runProcess({ ...launch, timeoutMs: SHELL.timeoutMs, signal, onOutput });
  const text = tail(stripVTControlCharacters(output).replaceAll("\0", ""), SHELL.chars);
  const lines = block(text);
  const failure = exitCode === 0 ? [] : [toned("bad", `  exit code ${exitCode ?? "none"}`)];
  chat.printExact([
    toned("strong", `$ ${command}`),
    ...(lines.length > SHELL.lines ? lastLines(text, SHELL.lines) : lines),
    ...failure,
  ]);
  if (chat.transcript.turnAt !== null && !chat.transcript.paused) {
    chat.print(
      toned("dim", "If an agent's command ran meanwhile, what yours has written counts as part of this turn."),
    );
  }
  const name = `the output of \`${head(command, 400)}\`, which they ran (exit code ${exitCode ?? "none"})`;
  await chat.show({ name, data: Buffer.from(text || "(no output)").toString("base64") });
}

function jobOf({ job }: Chat): LiveJob {
  if (job) return job;
  throw new Refusal("no_job", "Nothing has been said yet in this conversation.");
}

/** The parsers of flags throw what the command line would print. */
function parsed<Value>(parse: (text: string) => Value, text: string): Value {
  try {
    return parse(text);
  } catch (error) {
    throw new Refusal("bad_usage", (error as Error).message);
  }
}

async function help(chat: Chat): Promise<void> {
  const own = Object.entries(COMMANDS).map(([name, { args = "", help }]) => [`/${name} ${args}`.trim(), help]);
  const names = [...new Set((await chat.project())?.commands.values())].map(({ name }) => `/${name}`);
  const rows = [...own, ...KEYS].map(([what = "", purpose = ""]) => [what, toned("dim", purpose)]);
  chat.print(
    ...table(rows),
    ...(names.length > 0 ? ["", `This project also has: ${brief(names.join(" "), 1000)}`] : []),
  );
}

async function diff(chat: Chat, args: string): Promise<void> {
  const { patch, ignored = [] } = await jobOf(chat).diff(args ? { turn: parsed(parseTurn, args) } : {});
  chat.printExact(patch ? patchLines(patch) : ignored.length > 0 ? [] : ["No files changed."]);
  if (ignored.length > 0) chat.print(`Ignored by git, and so in no diff, but changed: ${some(ignored, 20)}`);
}

function undo(chat: Chat, args: string): Promise<void> {
  return restore(chat, args.toLowerCase() === "all" ? {} : { turn: parsed(parseTurn, args || "last") });
}

async function restore(chat: Chat, options: NonNullable<Parameters<LiveJob["undo"]>[0]>): Promise<void> {
  const job = jobOf(chat);
  const { endedAt, paused, tasks } = await job.status();
  let { turn } = options;
  if (endedAt === null) {
    const open = tasks[0]?.version;
    if (!paused) throw new Refusal("job_unfinished", "A turn is under way. Press Esc to interrupt it first.");
    if (options.redo || (typeof turn === "number" && turn !== open)) {
      throw new Refusal("job_unfinished", `Turn ${open} is still open. Go on with it, or take it back with /undo.`);
    }
    turn &&= open;
    await job.stop();
  }
  if ((await job.undo({ ...options, turn })).length === 0) chat.print(`Nothing to ${options.redo ? "redo" : "undo"}.`);
}

async function commit(chat: Chat): Promise<void> {
  requireRest(chat);
  // The job's log tells of a commit.
  if (!(await jobOf(chat).commit())) chat.print(...commitLines(null));
}

async function pr(chat: Chat, args: string, { signal }: Errand): Promise<void> {
  if (!/^(-*watch)?$/i.test(args)) throw new Refusal("bad_usage", "Type /pr, or /pr watch to have it followed too.");
  requireRest(chat);
  const job = jobOf(chat);
  await job.publish(args ? { watch: true } : {});
  let status = await job.status();
  for (; status.publishing?.state === "pending"; status = await job.status()) await sleep(200, undefined, { signal });
  await chat.shownUpTo(status.seq);
  if (status.publishing?.state !== "stopped") chat.print(...pullLines(status));
}

async function check(chat: Chat, command: string, { signal }: Errand): Promise<void> {
  const { job, options } = chat;
  if (command && job) await job.adjust({ checks: [command] });
  else if (command) options.checks = [...(options.checks ?? []), command];
  if (command && (!job || chat.transcript.turnAt !== null)) {
    return chat.print(`From now on, a turn that changes files must pass: ${command}`);
  }
  const runs = await jobOf(chat).check(signal);
  if (runs.length === 0) return chat.print("There is no check. Add one with /check COMMAND, or run muster init.");
  chat.print(
    ...runs.flatMap(({ command, passed, output }) => [
      [...checkMark(passed), command],
      ...(passed ? [] : lastLines(output, 30)),
    ]),
  );
}

async function model(chat: Chat, name: string): Promise<void> {
  const { job } = chat;
  const project = await chat.project();
  if (!name) {
    const lead = (await job?.status())?.members[0];
    const current = lead ? (lead.model ?? lead.runner) : (chat.model ?? chat.options.runner ?? project?.settings.model);
    return chat.print(`The model is ${current ?? "not set"}. To use another: /model PROVIDER/ID`);
  }
  if (job) await job.adjust({ model: name });
  else if (!project) throw new Refusal("bad_usage", "Whoever runs the server sets the model.");
  else if (!chat.options.runner)
    (await import("../../runners/model/model-name.js")).checkModel(name, project.settings, chat.cli.env);
  chat.model = name;
  if (!job) chat.print(`The model is now ${name}.`);
}

async function plan(chat: Chat, text: string): Promise<void> {
  const isOn = chat.pending.planFirst ?? (await chat.job?.status())?.planning ?? false;
  chat.pending.planFirst = text !== "" || !isOn;
  if (text) await chat.say(text);
  else if (isOn) chat.print("From your next message on, no plan is needed.");
  else
    chat.print("From your next message on, nothing is written until you approve a plan. /plan again turns that off.");
}

async function compact(chat: Chat): Promise<void> {
  await jobOf(chat).adjust({ compact: true });
  chat.print("The conversation will be summarised before the lead's next step.");
}

async function cost(chat: Chat): Promise<void> {
  const { usage, budget, tasks } = await jobOf(chat).status();
  const limits = [
    budget.maxTokens && `${tokens(budget.maxTokens)} tokens`,
    budget.maxCostUsd && `$${budget.maxCostUsd}`,
  ];
  const rows = [
    ["Spent", `${spending(usage)}, in ${count(tasks[0]?.version ?? 1, "turn")}`],
    ["Input", `${tokens(usage.inputTokens)}, of which ${tokens(usage.cachedTokens)} came from the cache`],
    ["Output", tokens(usage.outputTokens)],
    ["Context", `${tokens(chat.transcript.contextTokens)} tokens at the last step`],
    ["Budget", [...limits, budget.maxTimeMs && duration(budget.maxTimeMs)].filter(Boolean).join(", ")],
  ];
  chat.print(...table(rows));
}

async function budget(chat: Chat, limit: string): Promise<void> {
  const job = jobOf(chat);
  const limits = limit.startsWith("$")
    ? { maxCostUsd: parsed(parseDollars, limit) }
    : /[hs]$|min$/i.test(limit)
      ? { maxTimeMs: parsed(parseDuration, limit.replace(/min$/i, "m")) }
      : { maxTokens: parsed(parseTokens, limit) };
  if (chat.transcript.turnAt === null) chat.pending.limits = { ...chat.pending.limits, ...limits };
  else await job.resume(limits);
  chat.print(`The budget is now ${limit}, for the whole conversation.`);
}

async function team(chat: Chat, text: string): Promise<void> {
  if (text) return chat.say(`Use a team for this: ${text}`);
  const status = await chat.job?.status();
  const tasks = status?.tasks.filter(({ kind }) => kind === "team") ?? [];
  chat.print(
    ...(status && tasks.length > 0
      ? table(tasks.map((task) => taskRow(status, task)))
      : ["There is no team. To ask for one: /team TEXT"]),
  );
}

/** A turn that nobody is looking at must not go on changing files. */
function requireRest({ transcript }: Chat): void {
  if (transcript.turnAt === null || transcript.paused) return;
  throw new Refusal("job_unfinished", "A turn is under way. Let it end, or press Esc to interrupt it first.");
}

/** An open turn holds the project's folder, and the next conversation would wait for it. */
async function closeTurn(chat: Chat): Promise<void> {
  requireRest(chat);
  if (chat.transcript.turnAt !== null) await chat.job?.stop();
}

async function startAnother(chat: Chat): Promise<void> {
  const { job } = chat;
  await closeTurn(chat);
  await chat.leave();
  chat.print(`This is a new conversation.${job ? ` To go back to the last one: /resume ${job.id}` : ""}`);
}

async function resume(chat: Chat, words: string): Promise<void> {
  const found = await chat.muster.jobs({ search: words || undefined, limit: 15 });
  const [only] = found.length === 1 ? found : found.filter(({ id }) => id.startsWith(words.toLowerCase()));
  if (words && only) {
    await closeTurn(chat);
    return chat.reopen(await chat.muster.job(only.id), { replay: true });
  }
  if (found.length === 0)
    return chat.print(words ? "No conversation matches." : "This project has had no conversation.");
  const rows = found.map(({ id, goal, createdAt }): Line[] => [
    id,
    toned("dim", `${duration(Date.now() - createdAt)} ago`),
    brief(goal, 50),
  ]);
  chat.print(...table(rows), toned("dim", "To reopen one: /resume, and the start of its id or some of its words."));
}

/** The servers that conversations have started. Each is started once, and ends with its conversation. */
const servers = new WeakMap<Chat, { loginUrl(): Promise<string> }>();

async function web(chat: Chat): Promise<void> {
  const { cli, flags, job } = chat;
  if (flags.server) return chat.print(new URL(job ? `/jobs/${job.id}` : "/jobs", flags.server).href);
  let server = servers.get(chat);
  if (!server) {
    const { startServer } = await import("../../server/server.js");
    const dirs = [...new Set([chat.dir, (await job?.status())?.dir ?? chat.dir])];
    const started = await startServer({
      dirs,
      env: cli.env,
      model: chat.model,
      approve: flags.approve,
      trust: flags.trust,
    });
    chat.closers.push(started.close);
    servers.set(chat, started);
    server = started;
  }
  const link = `${await server.loginUrl()}${job ? `&job=${job.id}` : ""}`;
  chat.print("This link signs one browser in. The page works for as long as this terminal is open.");
  chat.printExact([link]);
}
