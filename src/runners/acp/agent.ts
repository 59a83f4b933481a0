import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { AnyMessage, ClientApp, ClientConnection, ClientContext } from "@agentclientprotocol/sdk";
import type { Environment } from "../../types/json.js";
import { findProgram, identify, type StartedProcess, startProcess } from "../../workspace/process.js";
import { underSeal } from "../../workspace/sandbox/seal.js";
import type { RunHandle } from "../runner.js";
import { failure, faultOf, missing } from "./faults.js";
import { Offspring } from "./offspring.js";
import type { Preset } from "./presets.js";
import type { Setup } from "./setup.js";

/** Longer than the longest command that the agents let their models run. */
const SILENCE_SECONDS = 15 * 60;
const START_SECONDS = 120;
/** A banner or a stray log line is forgiven; this many lines in a row are not. */
const RUBBISH_LINES = 20;
const LINE_BYTES = 64 * 1024 * 1024;
const QUOTED_CHARS = 1000;
const TICK_MS = 500;

/** An agent's process and the connection to it. Once it exits, hangs or prints rubbish, every request says so. */
export class Agent {
  private readonly connection: ClientConnection;
  private readonly offspring: Offspring | null;
  private readonly clock = setInterval(() => this.tick(), TICK_MS);
  private readonly stop = (): void => this.fail(this.run.signal.reason);
  private fault: unknown;
  private stderr = "";
  private rubbish: string[] = [];
  private greeted = false;
  private asking = 0;
  private excuses = 0;
  /** Counted in ticks, so that a laptop's sleep is not taken for the agent's silence. */
  private silentMs = 0;
  /** Whether a tool of the agent's own is running, and may be starting processes. */
  busy = (): boolean => false;

  static async start(run: RunHandle, preset: Preset, setup: Setup, client: ClientApp): Promise<Agent> {
    const [program = "", ...args] = [...preset.command, ...(setup.args ?? [])];
    const env = setup.env ?? {};
    if (!findProgram(program, env, run.dir)) throw missing(preset);
    const launch = await underSeal({ program, args }, await run.scope(), run.folder, env);
    const started = await startProcess({ ...launch, cwd: run.dir, env, processes: run.processes });
    return new Agent(run, preset, started, silenceOf(env), client);
  }

  private constructor(
    private readonly run: RunHandle,
    private readonly preset: Preset,
    private readonly started: StartedProcess,
    private readonly silenceSeconds: number,
    client: ClientApp,
  ) {
    const { child, exited } = started;
    const id = identify(child.pid ?? 0);
    this.offspring = id && new Offspring(id, run.processes);
    this.connection = client.connect({
      readable: new ReadableStream({ start: (queue) => this.listen((message) => queue.enqueue(message)) }),
      writable: new WritableStream({ write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`) }),
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-QUOTED_CHARS);
    });
    void exited.then(async ({ code, signal }) => {
      // Its last words may still be in the pipes.
      await sleep(100);
      this.blame("agent_exited", signal ? `was ended by ${signal}` : `exited with code ${code}`);
    });
    run.signal.addEventListener("abort", this.stop);
    if (run.signal.aborted) this.stop();
  }

  async ask<Answer>(request: (agent: ClientContext) => Promise<Answer>): Promise<Answer> {
    this.asking += 1;
    try {
      return await request(this.connection.agent);
    } catch (error) {
      throw this.fault ?? faultOf(this.preset, error);
    } finally {
      this.asking -= 1;
    }
  }

  /** The agent is not hanging while it waits for `work`. */
  async excuse<Result>(work: Promise<Result>): Promise<Result> {
    this.excuses += 1;
    try {
      return await work;
    } finally {
      this.excuses -= 1;
    }
  }

  get failed(): boolean {
    return this.fault !== undefined;
  }

  /** Rejects every request, open or yet to come, with `error`. */
  fail(error: unknown): void {
    this.fault ??= error;
    this.connection.close(error);
  }

  async end(): Promise<void> {
    clearInterval(this.clock);
    this.run.signal.removeEventListener("abort", this.stop);
    await this.offspring?.look();
    this.connection.close();
    await Promise.all([this.started.end(), this.offspring?.end()]);
    for (const stream of this.started.child.stdio) stream?.destroy();
  }

  private listen(receive: (message: AnyMessage) => void): void {
    const { stdout } = this.started.child;
    let lineBytes = 0;
    stdout.on("data", (chunk: Buffer) => {
      lineBytes = chunk.includes("\n") ? 0 : lineBytes + chunk.length;
      if (lineBytes <= LINE_BYTES) return;
      stdout.destroy();
      this.blame("agent_protocol", "printed a line of more than 64 MiB");
    });
    createInterface({ input: stdout }).on("line", (line) => {
      if (this.connection.signal.aborted || !line.trim()) return;
      const message = messageIn(line);
      if (message) {
        [this.greeted, this.silentMs, this.rubbish] = [true, 0, []];
        receive(message);
      } else if (this.rubbish.push(line.slice(0, QUOTED_CHARS)) >= RUBBISH_LINES) {
        this.blame("agent_protocol", "does not speak the Agent Client Protocol");
      }
    });
  }

  private tick(): void {
    if (this.busy()) void this.offspring?.look();
    this.silentMs = this.asking > 0 && this.excuses === 0 ? this.silentMs + TICK_MS : 0;
    const seconds = this.greeted ? this.silenceSeconds : Math.min(this.silenceSeconds, START_SECONDS);
    if (this.silentMs > seconds * 1000) this.blame("agent_hung", `did not answer for ${seconds} seconds`);
  }

  private blame(code: string, what: string): void {
    const lines = [
      `${this.preset.title} ${what}.`,
      this.rubbish.length > 0 && `In place of the protocol it printed: ${JSON.stringify(this.rubbish[0])}`,
      this.stderr.trim() && `Its last error output: ${this.stderr.trim()}`,
    ];
    this.fail(failure(code, lines.filter(Boolean).join("\n")));
  }
}

function messageIn(line: string): AnyMessage | null {
  try {
    const message = JSON.parse(line.trim());
    return message?.jsonrpc === "2.0" ? message : null;
  } catch {
    return null;
  }
}

function silenceOf(env: Environment): number {
  const seconds = Number(env.MUSTER_AGENT_SILENCE_SECONDS);
  return seconds > 0 ? seconds : SILENCE_SECONDS;
}
