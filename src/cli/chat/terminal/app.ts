import { join } from "node:path";
import { isKeyRelease, matchesKey, ProcessTerminal } from "@earendil-works/pi-tui";
import type { LiveMuster } from "../../../api.js";
import { resolveHome } from "../../../config/files.js";
import { rootOf } from "../../../config/project-root.js";
import { messageOf, Refusal } from "../../../types/refusal.js";
import { projectFolder } from "../../../workspace/paths.js";
import { type Cli, EXIT } from "../../cli.js";
import { offerAgents } from "../../running/onboarding.js";
import type { StartFlags } from "../../running/work.js";
import { RESTORE_TITLE, SAVE_TITLE, titleSequence } from "../../terminal/alert.js";
import { block, brief, type Line, paint, toned } from "../../terminal/line.js";
import { lastLines } from "../calls.js";
import { Chat } from "../chat.js";
import { enter } from "../commands.js";
import { completionFor } from "./completion.js";
import { Display, SPIN_MS } from "./display.js";
import { Input } from "./input.js";
import { Screen } from "./screen.js";

/** Fragments that come faster than this are drawn together. A key is always drawn at once. */
const FRAME_MS = 16;
/** A second Ctrl-C within this time leaves. */
const AGAIN_MS = 2000;
/** Longer than the time between two letters of a word. */
const PAUSE_MS = 500;

interface Opening {
  open(chat: Chat): Promise<void>;
  interrupted: AbortSignal;
  suggest?: () => string | undefined;
}

/** A conversation on a terminal. Gives the exit code once the person has left. */
export function chatOnTerminal(cli: Cli, flags: StartFlags, muster: LiveMuster, opening: Opening): Promise<number> {
  return new App(cli, flags, muster, opening).run();
}

/** Reads the keys, and draws the conversation with the editor under it. */
class App {
  private readonly terminal = new ProcessTerminal();
  private readonly screen = new Screen(this.terminal);
  private readonly display: Display;
  private readonly chat: Chat;
  private readonly input: Input;
  private readonly leaving = new AbortController();
  /** What the person has entered is carried out in order. */
  private errands: Promise<void> = Promise.resolve();
  private errand: { line: string; output: string; cancel: AbortController } | undefined;
  private model: string | undefined;
  private frame: NodeJS.Timeout | undefined;
  private choosing: NodeJS.Timeout | undefined;
  private drawnAt = 0;
  private warnedAt = 0;
  private isOpen = false;

  constructor(
    private readonly cli: Cli,
    flags: StartFlags,
    muster: LiveMuster,
    private readonly opening: Opening,
  ) {
    const { terminal, screen } = this;
    const { colour } = cli.out;
    const changed = (): void => this.drawSoon();
    const display = new Display({
      chat: () => this.chat,
      colour,
      width: () => screen.width,
      signal: cli.out.raw,
      changed,
    });
    this.display = display;
    this.chat = new Chat(cli, flags, muster, {
      print: (blocks) => display.print(blocks),
      event: (event, blocks) => {
        display.event(event, blocks);
        if (event.type === "job.finished" || event.type === "job.files") this.suggest();
      },
      fragment: (fragment) => display.fragment(fragment),
      switched: () => display.switched(),
      fail: (error) => this.leaving.abort(error),
    });
    const folder = join(projectFolder(resolveHome(cli.env), rootOf(this.chat.dir)), "chat");
    const completion = completionFor(this.chat);
    this.input = new Input({ terminal, folder, colour, completion, onSubmit: () => this.submit(), onChange: changed });
  }

  async run(): Promise<number> {
    const { chat, leaving, opening } = this;
    const signal = AbortSignal.any([opening.interrupted, leaving.signal]);
    const warn = ({ message }: Error): void => chat.print([toned("warn", "warning: "), brief(message, 1000)]);
    // Node would write a warning into the middle of the editor.
    process.removeAllListeners("warning").on("warning", warn);
    // The terminal has been closed.
    for (const name of ["error", "end"]) process.stdin.on(name, () => leaving.abort(EXIT.ok));
    const spinner = setInterval(
      () =>
        ((chat.transcript.turnAt !== null && !chat.transcript.paused) || this.errand || this.warnedAt) &&
        this.drawSoon(),
      SPIN_MS,
    );

    await this.greet();
    this.start();
    this.carryOut("", () => opening.open(chat));
    this.suggest();
    if (!signal.aborted) await new Promise((left) => signal.addEventListener("abort", left));

    clearInterval(spinner);
    this.errand?.cancel.abort();
    this.input.save();
    chat.print(...this.farewell());
    this.stop();
    await this.errands;
    this.input.save();
    await chat.close();
    if (typeof signal.reason !== "number") throw signal.reason;
    return signal.reason;
  }

  private async greet(): Promise<void> {
    const { chat, cli } = this;
    const project = await chat.project();
    this.model = chat.options.runner ?? project?.settings.model;
    const lines: Line[] = [[toned("strong", "Muster"), toned("dim", ` in ${chat.flags.server ?? chat.dir}`)]];
    if (project && !chat.model && !this.model) {
      lines.push(
        toned("warn", "No model is configured. Set a provider's API key and start again, or name one with /model."),
      );
    }
    chat.print(...lines);
    cli.out.raw(SAVE_TITLE + titleSequence("Muster"));
  }

  private farewell(): Line[] {
    const { job, transcript, flags } = this.chat;
    const { program } = this.cli;
    if (!job || !program) return [];
    const state = flags.server ? "The turn goes on at the server. " : "The turn is parked, and nothing is lost. ";
    return [toned("dim", `${transcript.turnAt === null ? "" : state}To go on: ${program} chat ${job.id}`)];
  }

  private start(): void {
    this.terminal.start(
      (data) => this.onKey(data),
      () => this.drawSoon(),
    );
    this.terminal.hideCursor();
    this.isOpen = true;
    this.draw();
  }

  private stop(): void {
    this.isOpen = false;
    this.screen.draw(this.display.takeFinished(), [""]);
    this.screen.forget();
    this.cli.out.raw(RESTORE_TITLE);
    this.terminal.showCursor();
    this.terminal.stop();
  }

  private suggest(): void {
    const text = this.input.isEmpty && this.opening.suggest?.();
    if (text) this.input.paste(text);
  }

  private onKey(data: string): void {
    if (isKeyRelease(data) || this.leaving.signal.aborted) return;
    const { chat, input, display } = this;
    clearTimeout(this.choosing);
    if (matchesKey(data, "ctrl+c")) this.onCtrlC();
    else if (matchesKey(data, "ctrl+d") && input.isEmpty) this.leaving.abort(EXIT.ok);
    else if (matchesKey(data, "escape") && !input.wantsEscape) {
      if (!display.requests.reconsider()) this.interrupt();
    } else if (matchesKey(data, "ctrl+o"))
      chat.printExact(block(chat.transcript.lastResult || "There has been no result yet."));
    else if (matchesKey(data, "ctrl+z")) this.suspend();
    else if (matchesKey(data, "ctrl+l")) {
      this.terminal.clearScreen();
      this.screen.forget();
    } else {
      const wasEmpty = input.isEmpty;
      input.press(data);
      if (wasEmpty) this.chooseSoon();
    }
    // Keys that have come together, as from a terminal that does not mark its pastes, are drawn once.
    this.drawSoon(0);
  }

  /** A lone y or n answers a request, once it is clear that it is not the start of a sentence. */
  private chooseSoon(): void {
    const { requests } = this.display;
    const { current } = requests;
    if (!current || !/^[yn]$/i.test(this.input.text) || !requests.choiceIn(this.input.text)?.isRead) return;
    this.choosing = setTimeout(() => requests.current?.id === current.id && this.submit(), PAUSE_MS);
  }

  private onCtrlC(): void {
    if (!this.input.isEmpty) this.input.take();
    else if (Date.now() - this.warnedAt < AGAIN_MS) this.leaving.abort(EXIT.ok);
    else {
      this.warnedAt = Date.now();
      this.interrupt();
    }
  }

  private interrupt(): void {
    const { errand, chat } = this;
    if (errand && /^[!/]/.test(errand.line)) errand.cancel.abort(new Refusal("cancelled", "Cancelled."));
    // A message that is still on its way is interrupted too.
    else this.carryOut("", async () => chat.job?.interrupt());
  }

  private suspend(): void {
    this.stop();
    process.once("SIGCONT", () => this.start());
    process.kill(0, "SIGTSTP");
  }

  private submit(): void {
    const { chat, input } = this;
    const { requests } = this.display;
    const line = input.text;
    const { choice, isRead } = requests.choiceIn(line) ?? {};
    if (choice && chat.job) {
      input.clear();
      if (isRead) requests.choose(choice, chat.job).catch((error) => this.report(error));
      this.drawSoon();
      return;
    }
    if (!requests.wantsReason && !line.trim()) return;
    const asked = requests.current;
    const restore = input.take();
    const quit = (): void => this.leaving.abort(EXIT.ok);
    this.carryOut(line, async (errand) => {
      const onOutput = (text: string): void => {
        errand.output = (errand.output + text).slice(-4000);
        this.drawSoon();
      };
      const { signal } = errand.cancel;
      try {
        // A request that has come since was not on the screen when this was entered.
        const isReply = asked && asked.id === requests.current?.id && (await requests.reply(line.trim(), chat));
        if (!isReply && line.trim()) await enter(chat, line, { signal, onOutput, quit });
      } catch (error) {
        if (!signal.aborted) restore();
        throw error;
      }
    });
  }

  private carryOut(line: string, work: (errand: NonNullable<App["errand"]>) => Promise<unknown>): void {
    this.errands = this.errands.then(async () => {
      this.errand = { line, output: "", cancel: new AbortController() };
      await work(this.errand).catch((error) => this.report(error));
      this.errand = undefined;
      this.drawSoon();
    });
  }

  private report(error: unknown): void {
    const isModel = error instanceof Refusal && error.code === "no_model" && !this.chat.flags.server;
    const [first = "", ...rest] = messageOf(isModel ? offerAgents(error, this.cli.env) : error)
      .replace(/^goal: /, "The message is too long: ")
      .split("\n");
    this.chat.print(toned("bad", first), ...rest);
  }

  private drawSoon(afterMs = this.drawnAt + FRAME_MS - performance.now()): void {
    if (afterMs <= 0) setImmediate(() => this.frame && this.draw());
    this.frame ??= setTimeout(() => this.draw(), Math.max(0, afterMs));
  }

  private draw(): void {
    const { screen, display, input, errand } = this;
    const finished = this.isOpen ? display.takeFinished() : [];
    clearTimeout(this.frame);
    [this.frame, this.drawnAt] = [undefined, performance.now()];
    if (!this.isOpen) return;

    const painted = (lines: Line[]): string[] => lines.map((line) => paint(line, this.cli.out.colour));
    const doing = errand?.line ? [toned("dim", `… ${brief(errand.line)}`), ...lastLines(errand.output, 6)] : [];
    const above = [
      ...display.rows(),
      ...painted(doing),
      ...display.requests.lines(input.text).flatMap((line) => display.wrap(line)),
    ];
    screen.draw(finished, ["", ...above, ...input.render(screen.width), ...painted([this.footer()])]);
  }

  private footer(): Line {
    if (Date.now() - this.warnedAt < AGAIN_MS) return toned("warn", "Ctrl-C again to leave");
    this.warnedAt = 0;
    const { transcript, model } = this.chat;
    const hint = transcript.turnAt !== null && !transcript.paused ? "Esc interrupts" : "/help";
    return toned("dim", [hint, ...this.display.facts(model ?? this.model)].join(" · "));
  }
}
