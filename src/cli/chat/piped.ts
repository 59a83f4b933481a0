import { createInterface } from "node:readline";
import type { LiveMuster } from "../../api.js";
import { untilAborted } from "../../tools/tool.js";
import { Refusal } from "../../types/refusal.js";
import type { JobStatus } from "../../types/status.js";
import { type Cli, EXIT, reportFault } from "../cli.js";
import type { StartFlags } from "../running/work.js";
import { block } from "../terminal/line.js";
import { isQuestion, pendingOf, requestLines } from "../views/call.js";
import { nextLines, parkedLines } from "../views/next.js";
import { Chat, type View } from "./chat.js";
import { enter } from "./commands.js";
import type { Block } from "./transcript.js";

/** A conversation with no terminal: each line of input is a turn, and replies are plain lines. Gives the exit code. */
export async function chatPiped(
  cli: Cli,
  flags: StartFlags,
  muster: LiveMuster,
  { open, interrupted }: { open(chat: Chat): Promise<void>; interrupted: AbortSignal },
): Promise<number> {
  const broken = new AbortController();
  const signal = AbortSignal.any([interrupted, broken.signal]);
  const print = (blocks: Block[]): void =>
    cli.out.lines(
      blocks.flatMap((each) => ("lines" in each ? each.lines : each.kind === "reply" ? block(each.text, "") : [])),
    );
  const view: View = {
    print,
    event: (_, blocks) => print(blocks),
    fragment() {},
    switched() {},
    fail: (error) => broken.abort(error),
  };
  const chat = new Chat(cli, flags, muster, view);
  const input = createInterface({ input: process.stdin, crlfDelay: Infinity, signal });
  const lines = input[Symbol.asyncIterator]();
  let [status, wasRefused, hasQuit] = [undefined as JobStatus | undefined, false, false];
  const quit = (): void => {
    hasQuit = true;
  };

  /** Waits for the turn's end. False if it waits for something that no line can give. */
  async function settle(): Promise<boolean> {
    status = chat.job && (await untilAborted(chat.job.result(), signal));
    if (!status) return true;
    await untilAborted(chat.shownUpTo(status.seq), signal);
    const requests = pendingOf(status);
    cli.out.lines(requests.flatMap(requestLines));
    return (
      status.paused === null || (requests.length > 0 && requests.every(isQuestion)) || chat.transcript.isInterrupted
    );
  }

  try {
    await open(chat);
    for (let goesOn = await settle(); goesOn && !hasQuit; ) {
      const { value, done } = await lines.next();
      if (done) break;
      const line = value.replace(/^\uFEFF/, "");
      if (!line.trim()) continue;
      await enter(chat, line, { signal, quit }).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        wasRefused ||= !line.startsWith("/");
        reportFault(cli.err, error);
      });
      goesOn = await settle();
    }
    signal.throwIfAborted();
    if (status?.paused) cli.out.lines(nextLines(status, false, cli.program));
    if (!status) return wasRefused ? EXIT.refused : EXIT.ok;
    return status.paused ? EXIT.paused : status.status === "failed" ? EXIT.failed : EXIT.ok;
  } catch (error) {
    if (!interrupted.aborted) throw error;
    if (chat.job && chat.transcript.turnAt !== null) cli.out.lines(parkedLines(await chat.job.status(), cli.program));
    return interrupted.reason;
  } finally {
    input.close();
    await chat.close();
  }
}
