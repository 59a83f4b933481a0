import type { JobLimits, LiveJob, LiveMuster, StartOptions, Upload } from "../../api.js";
import { commandCalled, noSuchCommand } from "../../config/commands.js";
import { resolveHome } from "../../config/files.js";
import { loadProject, type Project } from "../../config/project.js";
import type { Fragment, JobEvent } from "../../types/event.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { projectDir } from "../open.js";
import { limitsOf, type StartFlags, startOptionsOf } from "../running/work.js";
import type { Line } from "../terminal/line.js";
import { readMentions } from "./mentions.js";
import { type Block, Transcript } from "./transcript.js";

/** How much of a conversation is shown again when it is reopened. */
const TURNS_SHOWN = 10;

/** Where a conversation is shown: on a terminal, or as plain lines. */
export interface View {
  print(blocks: Block[]): void;
  /** An event has just happened. `blocks` are what it adds to the conversation. */
  event(event: JobEvent, blocks: Block[]): void;
  fragment(fragment: Fragment): void;
  /** Another job is open now, or none. */
  switched(): void;
  /** The job can no longer be followed. */
  fail(error: unknown): void;
}

/** What waits for the person's next message. */
interface Pending {
  attach: (string | Upload)[];
  planFirst?: boolean;
  limits?: JobLimits;
}

/** One person's side of a conversation. All that matters of it is in the job, so this can be lost at any moment. */
export class Chat {
  readonly dir: string;
  job: LiveJob | undefined;
  transcript = new Transcript();
  pending: Pending;
  /** For the jobs that it starts. */
  readonly options: StartOptions;
  model: string | undefined;
  /** What has to end with it, such as a server. */
  readonly closers: (() => Promise<void>)[] = [];
  private following: AbortController | undefined;
  /** It has had the job run, and has not only looked at it. */
  private hasTakenPart = false;
  private caughtUp: (() => void) | undefined;

  constructor(
    readonly cli: Cli,
    readonly flags: StartFlags,
    readonly muster: LiveMuster,
    readonly view: View,
  ) {
    const { attach = [], planFirst, ...options } = startOptionsOf(flags);
    [this.dir, this.options, this.model] = [projectDir(flags), options, flags.model];
    this.pending = { attach, planFirst };
  }

  /** The project's files as they are now. A server's are not here to be read. */
  async project(): Promise<Project | undefined> {
    const { env } = this.cli;
    if (this.flags.server) return undefined;
    return loadProject({ dir: this.dir, home: resolveHome(env), env, trust: this.flags.trust });
  }

  print(...lines: Line[]): void {
    this.view.print([{ kind: "note", lines }]);
  }

  printExact(lines: Line[]): void {
    this.view.print([{ kind: "exact", lines }]);
  }

  /** Shows the end of an earlier conversation, and goes on with a turn that was under way. */
  async reopen(job: LiveJob, { replay }: { replay: boolean }): Promise<void> {
    await this.leave();
    const turns: Block[][] = [[]];
    for await (const event of job.events({ follow: false })) {
      if (event.type === "turn.started") turns.push([]);
      turns.at(-1)?.push(...this.transcript.add(event));
    }
    const earlier = turns.length - TURNS_SHOWN;
    if (replay && earlier > 0) this.print(`${earlier} earlier turns are in: ${this.cli.program} logs ${job.id} --full`);
    if (replay) this.view.print(turns.slice(-TURNS_SHOWN).flat());
    this.follow(job);

    const { model, check: checks } = this.flags;
    if (model || checks) await job.adjust({ model, checks });
    const limits = limitsOf(this.flags);
    if (this.transcript.turnAt !== null && !this.transcript.isInterrupted) {
      this.hasTakenPart = true;
      await job.resume(limits);
    } else if (Object.keys(limits).length > 0) this.pending.limits = limits;
  }

  /** Sends the person's words: as the first turn, the next one, or a message into the one that is under way. */
  async say(typed: string): Promise<void> {
    const { job, pending } = this;
    const { to, text, files } = readMentions(typed, this.dir, this.transcript.names, this.cli.env.HOME);
    const attach = [...pending.attach, ...files];
    if (job) await job.say(text, { to, attach, planFirst: pending.planFirst });
    else {
      const options = { ...this.options, goal: text, conversation: true, attach, planFirst: pending.planFirst };
      this.follow(await this.muster.start(options, this.model));
    }
    [this.pending, this.hasTakenPart] = [{ attach: [] }, true];
    if (pending.limits) await this.job?.resume(pending.limits);
  }

  /** The member other than the lead that a message is for, if there is one. */
  addresseeOf(typed: string): string | undefined {
    const { to } = readMentions(typed, this.dir, this.transcript.names);
    return to === this.transcript.lead ? undefined : to;
  }

  /** Refuses a `/name` that is neither built in nor the project's. */
  async checkCommand(line: string): Promise<void> {
    const commands = (await this.project())?.commands;
    const called = commands && commandCalled(commands, line);
    if (!called || called.command) return;
    const advice = "/help lists them. To send this as a message, put a space before it.";
    throw new Refusal("unknown_command", `${noSuchCommand(commands, called.name)} ${advice}`);
  }

  /** Hands the lead something that needs no answer. */
  async show(file: Upload): Promise<void> {
    if (this.job) await this.job.say("", { attach: [file], quiet: true });
    else this.pending.attach.push(file);
  }

  /** Resolves once every event up to `seq` has been shown. */
  async shownUpTo(seq: number): Promise<void> {
    while (this.following && this.transcript.seq < seq) {
      await new Promise<void>((resolve) => {
        this.caughtUp = resolve;
      });
    }
  }

  /** Stops showing the job, and ends the background commands that it may have asked for. */
  async leave(): Promise<void> {
    const { job } = this;
    this.following?.abort();
    [this.job, this.following, this.transcript] = [undefined, undefined, new Transcript()];
    this.caughtUp?.();
    this.view.switched();
    if (this.hasTakenPart) await job?.leave();
    this.hasTakenPart = false;
  }

  async close(): Promise<void> {
    // A server that is gone has ended its commands itself.
    await this.leave().catch(() => {});
    for (const close of this.closers) await close();
  }

  private follow(job: LiveJob): void {
    const following = new AbortController();
    const { signal } = following;
    [this.job, this.following] = [job, following];
    this.view.switched();
    job.watch((fragment) => this.view.fragment(fragment), signal);
    const read = async (): Promise<void> => {
      for await (const event of job.follow(this.transcript.seq, signal)) {
        if (signal.aborted) return;
        this.view.event(event, this.transcript.add(event));
        this.caughtUp?.();
      }
    };
    read().catch((error) => signal.aborted || this.view.fail(error));
  }
}
