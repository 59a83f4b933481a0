import { keyOfCall } from "../../kernel/commands/finish.js";
import type { RunState } from "../../kernel/commands/runs.js";
import { spendApprovals } from "../../kernel/commands/spend.js";
import { countInRound, giveUp, markStarted, recordResult } from "../../kernel/commands/steps.js";
import type { Command } from "../../kernel/kernel.js";
import { INTERRUPTED } from "../../kernel/notices.js";
import type { JobTransaction } from "../../kernel/transaction.js";
import type { OpenCall } from "../../store/schema.js";
import { toolMeant, type Understood, understand } from "../../tools/arguments.js";
import { type Act, type JobCall, type JobTool, type Request, Waiting } from "../../tools/job-tool.js";
import { withNotes } from "../../tools/output.js";
import type { Access, Tool } from "../../tools/tool.js";
import { untilAborted } from "../../tools/tool.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import { head, listed } from "../../types/text.js";
import type { ToolCall, ToolResult } from "../../types/transcript.js";
import { inTurn } from "../../workspace/files.js";
import { resolvePath } from "../../workspace/paths.js";
import type { Lease } from "./lease.js";
import { type Approver, permit } from "./permit.js";
import { isProgram } from "./runners.js";

/** What all the calls of one run share. */
export interface Bench extends Pick<JobCall, "project" | "workspace" | "scope" | "redact" | "memo"> {
  lease: Lease;
  tools: ReadonlyMap<string, Tool | JobTool>;
  approver: Approver;
  /** Takes the locks of the member's protocol. */
  lock?(command: Command): Promise<void>;
}

/** Takes one stored call to its stored result, or throws `Waiting`. */
export async function answer(bench: Bench, open: OpenCall, call: ToolCall): Promise<ToolResult> {
  const attempt = new Attempt(bench, open, call);
  const tool = bench.tools.get(toolMeant(call.name, [...bench.tools.keys()]) ?? "");
  try {
    if (!tool) {
      const known = [...bench.tools.keys()].join(", ");
      throw new Refusal("unknown_tool", `There is no tool "${head(call.name, 80)}". Your tools are: ${known}.`);
    }
    if (tool.effect === "write" && open.started)
      return await attempt.record(async () => ({ text: INTERRUPTED, isError: true }));
    const meant = understand(tool, call.args, bench.lease.seen.member.profile.runner === "function");
    return await (tool.effect === "command" ? tool.run(meant.parsed, attempt.jobCall()) : attempt.use(tool, meant));
  } catch (error) {
    if (error instanceof Waiting) throw error;
    bench.lease.signal.throwIfAborted();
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
          `It ran, and its result could not be taken. ${bench.redact(error.message)}`,
        );
      }
      return { text: messageOf(error), isError: true };
    });
  }
}

class Attempt {
  /** What has been put to the gate. Its approvals are used up once the call starts or has a result. */
  private readonly asked: Request[] = [];

  constructor(
    private readonly bench: Bench,
    private readonly open: OpenCall,
    private readonly call: ToolCall,
  ) {}

  jobCall(): JobCall {
    const { lease, project, workspace, scope, redact, memo, approver, lock } = this.bench;
    return {
      key: keyOfCall(this.open),
      project,
      workspace,
      scope,
      redact,
      memo,
      signal: lease.signal,
      processes: lease.processes,
      attended: approver === "ask",
      started: this.open.started,
      implied: this.open.implied ?? false,
      markStarted: (tx, state) => markStarted(tx, state, this.open),
      permit: async (requests) => {
        this.asked.push(...requests);
        return permit(lease, await scope(), requests, approver);
      },
      act: (work) => lease.act(work, lock),
      commit: (work) => this.record(work, lock),
    };
  }

  async use(tool: Tool, meant: Understood): Promise<ToolResult> {
    const { lease, workspace } = this.bench;
    const access = tool.access(meant.parsed);
    const extra = await extraWrites(access, workspace.dir);
    const run = (): Promise<ToolResult> => this.run(tool, meant, access, extra);
    // Members that each borrow a lock file for one command take turns, where they would otherwise be refused.
    return extra.length > 0 ? untilAborted(inTurn(`borrowing ${workspace.dir}`, run), lease.signal) : run();
  }

  private async run(tool: Tool, meant: Understood, access: Access[], extra: string[]): Promise<ToolResult> {
    const { args, parsed, ignored } = meant;
    const { lease, workspace, approver } = this.bench;
    const scope = await this.bench.scope();
    this.asked.push({ name: tool.name, args, access });
    const [refusal] = await permit(lease, scope, this.asked, approver);
    if (refusal) throw new Refusal("not_allowed", refusal);

    const text = await workspace.widen(extra, async () => {
      if (tool.effect === "write") {
        await lease.act(async (tx, state) => {
          markStarted(tx, state, this.open);
          await this.spend(tx, state);
        });
      }
      return tool.run(parsed, {
        callKey: keyOfCall(this.open),
        scope,
        processes: lease.processes,
        signal: lease.signal,
      });
    });
    const notes = ignored.length > 0 ? [`Ignored, as ${tool.name} has no such key: ${listed(ignored, 8)}.`] : [];
    return this.record(async () => withNotes(text, ...notes));
  }

  record(work: Act<string | ToolResult>, lock?: Bench["lock"]): Promise<ToolResult> {
    return this.bench.lease.act(async (tx, state, command) => {
      await this.spend(tx, state);
      const outcome = await work(tx, state, command);
      const { text, isError } = typeof outcome === "string" ? { text: outcome, isError: false } : outcome;
      return recordResult(tx, state, this.open, this.call, { text: this.bench.redact(text), isError });
    }, lock);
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
