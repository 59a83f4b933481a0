import { QUESTION, spendApprovals } from "../../kernel/commands/approvals.js";
import { noticeOnce } from "../../kernel/commands/messages.js";
import { type Act, type RunState, Waiting } from "../../kernel/commands/runs.js";
import { countInRound, giveUp, markStarted, noteShown, recordResult } from "../../kernel/commands/steps.js";
import { keyOfCall } from "../../kernel/commands/tasks.js";
import { INTERRUPTED } from "../../kernel/notices.js";
import { storedCall } from "../../kernel/queries/log.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { Protocol } from "../../protocols/protocol.js";
import { localInstructions } from "../../protocols/situation.js";
import { RunFault } from "../../runners/runner.js";
import type { OpenCall } from "../../store/schema.js";
import { toolMeant, type Understood, understand } from "../../tools/arguments.js";
import { accessByName } from "../../tools/gate.js";
import type { JobCall, JobTool, Request } from "../../tools/job-tool.js";
import { withNotes } from "../../tools/output.js";
import { intersect } from "../../tools/policy.js";
import { type Access, type Tool, type ToolOutput, untilAborted } from "../../tools/tool.js";
import type { Json } from "../../types/json.js";
import { withLock } from "../../types/lock.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import type { WaitingFor } from "../../types/task.js";
import { head, listed, paragraphs } from "../../types/text.js";
import type { Image, ToolCall, ToolResult } from "../../types/transcript.js";
import { resolvePath, type Scope } from "../../workspace/paths.js";
import { isSandboxed } from "../../workspace/sandbox/sandbox.js";
import type { Writes } from "../../workspace/sites/workspace.js";
import { backgroundOf } from "./background.js";
import { asFault, requireProject } from "./faults.js";
import { instructionsMet } from "./instructions.js";
import { livePolicy, permit, scopeOf } from "./permissions.js";
import type { Run } from "./run.js";
import { isProgram } from "./runners.js";

/**
 * Answers a member's open calls in order. While they wait for other tasks, the run is held. A wait for a person may
 * take days, so that ends the run. `known`: the calls that need not be read from the store, by key.
 */
export async function answerOpenCalls(run: Run, known: Map<string, ToolCall>): Promise<void> {
  const openCalls = (): OpenCall[] => run.state.member.turn.calls;

  while (openCalls().length > 0) {
    const since = run.wakes;
    const waits: WaitingFor[] = [];
    for (const open of openCalls()) {
      const key = keyOfCall(open);
      if (!openCalls().some((each) => keyOfCall(each) === key)) continue;
      const call = known.get(key) ?? (await run.act((tx) => storedCall(tx, open)));
      known.set(key, call);
      try {
        await answerCall(run, open, call);
      } catch (error) {
        if (!(error instanceof Waiting)) throw error;
        waits.push(error.wait);
        if (!error.beside) break;
      }
    }
    const last = waits.at(-1);
    if (!last || openCalls().length === 0) continue;
    if (last.kind === "approval" || last.kind === "person") {
      run.ending = { wait: last };
      return;
    }
    const tasks = waits.flatMap((wait) => (wait.kind === "children" ? wait.tasks : []));
    await run.hold(last.kind === "children" ? { kind: "children", tasks } : last, since);
  }
}

/** Takes one stored call to its stored result, or throws `Waiting`. */
export async function answerCall(run: Run, open: OpenCall, call: ToolCall): Promise<ToolResult> {
  const attempt = new Attempt(run, open, call);
  const names = [...run.tools.keys()];
  const tool = run.tools.get(toolMeant(call.name, names) ?? "");
  requireProject(run.started.job);
  try {
    if (!tool) {
      throw new Refusal(
        "unknown_tool",
        `There is no tool "${head(call.name, 80)}". Your tools are: ${names.join(", ")}.`,
      );
    }
    if (tool.effect === "write" && open.started)
      return await attempt.record(async () => ({ text: INTERRUPTED, isError: true }));
    const meant = understand(tool, call.args, run.state.member.profile.runner === "function");
    return await (tool.effect === "command" ? attempt.coordinate(tool, meant) : attempt.use(tool, meant));
  } catch (error) {
    if (error instanceof Waiting) throw error;
    run.signal.throwIfAborted();
    if (error instanceof RunFault) {
      requireProject(run.started.job);
      throw error;
    }
    return attempt.record(async (tx, state) => {
      const { member, task } = state;
      // A refused delivery or plan is counted where it is judged.
      if (task && tool?.effect !== "command") countInRound(tx, task, "failedCalls");
      // A program cannot mend a call. Asking it again would only repeat its effects.
      if (isProgram(tx.job, member) && error instanceof Refusal && error.code !== "too_early") {
        await giveUp(
          tx,
          state,
          "no_delivery",
          `It ran, and its result could not be taken. ${run.redact(error.message)}`,
        );
      }
      return { text: messageOf(error), isError: true };
    });
  }
}

/** One try at a call. A call that has to wait is tried again from the start. */
class Attempt {
  /** What has been put to the gate. Its approvals are used up once the call starts or has a result. */
  private readonly asked: Request[] = [];

  constructor(
    private readonly run: Run,
    private readonly open: OpenCall,
    private readonly call: ToolCall,
  ) {}

  /** Runs a tool that acts on the job. */
  async coordinate(tool: JobTool, { parsed }: Understood): Promise<ToolResult> {
    await this.permitByName(tool.name, parsed as Json);
    try {
      await this.run.workspace.checkpoint();
      return await tool.run(parsed, this.jobCall());
    } catch (error) {
      throw asFault(error);
    }
  }

  /** Holds a coordination tool to the rules that name it. There are seldom any, and then the gate is not needed. */
  private async permitByName(name: string, args: Json): Promise<void> {
    const { run, open } = this;
    const { job, member } = run.started;
    // The host stands in for the lead of a plan that has none.
    if (member.role === "lead" && !job.setup.led) return;
    const rules = intersect(member.policy, await livePolicy(run));
    // A question is put to a person as it is.
    const access = accessByName(name, name === QUESTION ? { ...rules, ask: [] } : rules);
    if (access.length === 0) return;
    this.asked.push({ name, args, access });
    if (open.started) return;
    const [refusal] = await permit(run, await scopeOf(run), [{ name, args, access }]);
    if (refusal) throw new Refusal("not_allowed", refusal);
  }

  /** The run as a coordination tool sees it. */
  private jobCall(): JobCall {
    const { run, open } = this;
    const { project, workspace, redact, memo, signal, processes } = run;
    return {
      ...{ project, workspace, redact, memo, signal, processes },
      key: keyOfCall(open),
      scope: () => scopeOf(run),
      outputStream: () => run.context.fragments.output(run.source, redact),
      attended: (run.context.options.approve ?? "ask") === "ask",
      started: open.started,
      implied: open.implied ?? false,
      markStarted: (tx, state) => markStarted(tx, state, open),
      permit: async (requests) => {
        this.asked.push(...requests);
        return permit(run, await scopeOf(run), requests);
      },
      act: (work) => run.act(work, run.protocol.lock),
      query: (work) => run.context.kernel.query(run.jobId, work),
      commit: (work) => this.record(work, run.protocol.lock),
    };
  }

  /** Runs a tool that acts outside the store. */
  async use(tool: Tool, meant: Understood): Promise<ToolResult> {
    const { workspace, signal } = this.run;
    const access = tool.access(meant.parsed);
    const extra = await extraWrites(access, workspace.dir);
    const start = (): Promise<ToolResult> => this.start(tool, meant, access, extra);
    // Members that each borrow a lock file for one command take turns, where they would otherwise be refused.
    return extra.length > 0 ? untilAborted(withLock(`borrowing ${workspace.dir}`, start), signal) : start();
  }

  /** Stores the call's result in the same command as `work`. */
  record(work: Act<string | (ToolResult & { images?: Image[] })>, lock?: Protocol["lock"]): Promise<ToolResult> {
    return this.run.act(async (tx, state, command) => {
      await this.spend(tx, state);
      const outcome = await work(tx, state, command);
      const result = typeof outcome === "string" ? { text: outcome, isError: false } : outcome;
      return recordResult(tx, state, this.open, this.call, { ...result, text: this.run.redact(result.text) });
    }, lock);
  }

  private async start(
    tool: Tool,
    { args, parsed, ignored }: Understood,
    access: Access[],
    extra: string[],
  ): Promise<ToolResult> {
    const { run, open } = this;
    const { workspace, processes, signal } = run;
    const scope = { ...(await scopeOf(run)), unsaved: extra.length > 0 ? await workspace.unsaved() : [] };
    this.asked.push({ name: tool.name, args, access: [...access, ...accessByName(tool.name, scope.policy)] });
    const [refusal] = await permit(run, scope, this.asked);
    if (refusal) throw new Refusal("not_allowed", refusal);

    const readsWhole = tool.name === "read" && Object.keys(parsed as object).length === 1;
    // Before a write, so that what a member has just written does not come back as instructions.
    const met = await instructionsMet(run, scope, access, readsWhole);
    const { noteRead } = workspace;
    let hasBegun = false;
    const work = async (unsaved: string[]): Promise<ToolOutput> => {
      hasBegun = true;
      if (tool.effect === "write") {
        await run.act(async (tx, state) => {
          markStarted(tx, state, open);
          await this.spend(tx, state);
        });
      }
      const onOutput = run.context.fragments.output(run.source, run.redact);
      const callKey = keyOfCall(open);
      const background = backgroundOf(run);
      return tool.run(parsed, {
        callKey,
        scope: { ...scope, unsaved },
        processes,
        signal,
        noteRead,
        onOutput,
        background,
      });
    };
    const writes = await writesOf(tool, access, extra, scope);
    // Nothing is written until what it could replace has been saved.
    const output = await (writes ? workspace.watch(writes, work) : work([])).catch((error) => {
      throw hasBegun ? error : asFault(error);
    });
    const { text, images } = typeof output === "string" ? { text: output, images: [] } : output;
    const notes = ignored.length > 0 ? [`Ignored, as ${tool.name} has no such key: ${listed(ignored, 8)}.`] : [];
    return this.record(async (tx, { member }) => {
      const local = met?.(member.turn.shown ?? []);
      if (local?.shown.length) noteShown(tx, member, local.shown);
      for (const each of local?.notices ?? []) noticeOnce(tx, each);
      return {
        text: paragraphs(withNotes(text, ...notes), localInstructions(local?.text ?? "")),
        images,
        isError: false,
      };
    });
  }

  private spend(tx: JobTransaction, { member }: RunState): Promise<void> {
    const calls = this.asked.map(({ name, args }) => ({ tool: name, args }));
    return spendApprovals(tx, member, calls);
  }
}

async function extraWrites(access: Access[], dir: string): Promise<string[]> {
  const given = access.flatMap((each) => (each.kind === "command" ? (each.writes ?? []) : []));
  const resolved = await Promise.all(given.map((path) => resolvePath(dir, path)));
  return resolved.flatMap(({ relative }) => relative ?? []);
}

/** `null` for a call that writes nothing in the workspace. */
async function writesOf(tool: Tool, [first]: Access[], extra: string[], scope: Scope): Promise<Writes | null> {
  if (tool.effect === "read" || !tool.origin) return null;
  const path = first?.kind === "write" && (await resolvePath(scope.dir, first.path)).relative;
  if (path) return { path, replaces: tool.name === "write" };
  return { extra, isConfined: tool.origin === "workspace" && (await isSandboxed(scope)) };
}
