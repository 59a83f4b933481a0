import { decodeKittyPrintable, matchesKey } from "@earendil-works/pi-tui";
import type { LiveJob } from "../../../api.js";
import type { ApprovalRecord } from "../../../types/status.js";
import { brief, type Line, toned } from "../../terminal/line.js";
import { isQuestion, planIn, requestLines } from "../../views/call.js";
import type { Block } from "../transcript.js";

/** A key that was meant for something else must not answer a request that nobody has read. */
const READING_MS = 500;

/** The approvals and questions that wait for the person, put to them one at a time. */
export class Requests {
  private waiting: ApprovalRecord[] = [];
  private readonly answered = new Set<string>();
  private shownId: string | undefined;
  private deafUntil = 0;
  /** The person has said no, and may now say why. */
  private isDenying = false;

  constructor(private readonly print: (blocks: Block[]) => void) {}

  get current(): ApprovalRecord | undefined {
    return this.waiting[0];
  }

  /** Whether the request is answered by a key, and not in words. */
  get wantsKey(): boolean {
    return this.current !== undefined && !isQuestion(this.current) && !this.isDenying;
  }

  /** Whether what the person enters is the answer, or the reason for a no. */
  get wantsWords(): boolean {
    return this.current !== undefined && !this.wantsKey;
  }

  /** Each request goes to the scrollback whole, however long it is. */
  update(pending: ApprovalRecord[] = this.waiting): void {
    this.waiting = pending.filter(({ id }) => !this.answered.has(id));
    const { current } = this;
    if (current?.id === this.shownId) return;
    [this.shownId, this.isDenying] = [current?.id, false];
    if (!current) return;
    this.noteTyping();
    const plan = planIn(current);
    const lines = requestLines(current);
    this.print(
      plan === null
        ? [{ kind: isQuestion(current) ? "note" : "exact", lines }]
        : [
            { kind: "note", lines: lines.slice(0, 1) },
            { kind: "reply", text: plan },
          ],
    );
  }

  /** Someone who is in the middle of a sentence is not answering. */
  noteTyping(): void {
    this.deafUntil = Date.now() + READING_MS;
  }

  /** Takes a key if it is an answer, and gives what then has to be done. */
  press(data: string, job: LiveJob): (() => Promise<void>) | undefined {
    const { current } = this;
    if (this.isDenying && matchesKey(data, "escape")) {
      this.isDenying = false;
      return async () => {};
    }
    if (!current || !this.wantsKey || Date.now() < this.deafUntil) return undefined;
    const key = (decodeKittyPrintable(data) ?? data).toLowerCase();
    if (key === "n") {
      this.isDenying = true;
      return async () => {};
    }
    if (key !== "y" && !(key === "a" && current.like.length > 0)) return undefined;
    return () => this.answer(current, "Approved.", () => job.approve(current.id, { always: key === "a" }));
  }

  /** The answer to a question, or the reason for a no. */
  async reply(text: string, job: LiveJob): Promise<void> {
    const { current } = this;
    if (!current) return;
    if (!isQuestion(current))
      await this.answer(current, `Denied. ${text}`, () => job.deny(current.id, text || undefined));
    else if (text) await this.answer(current, text, () => job.say(text, { to: current.member }));
  }

  /** `isTyping`: the editor holds a message. */
  lines(isTyping: boolean): Line[] {
    const { current } = this;
    if (!current) return [];
    const more = this.waiting.length > 1 ? toned("dim", `  (${this.waiting.length - 1} more)`) : "";
    if (isQuestion(current)) return [[toned("warn", `Your answer to ${current.member}:`), more]];
    if (this.isDenying) return [toned("warn", "Why not? Enter denies, Esc goes back.")];
    if (isTyping) return [toned("warn", "A request waits. Send or clear your text to answer it.")];
    if (current.like.length === 0) return [[toned("warn", "Approve? [y] yes  [n] no"), more]];
    return [
      toned("dim", `Always allows ${brief(current.like.join(", "), 400)}`),
      [toned("warn", "Approve? [y] yes  [a] always  [n] no"), more],
    ];
  }

  private async answer({ id }: ApprovalRecord, said: string, give: () => Promise<void>): Promise<void> {
    if (this.answered.has(id)) return;
    this.answered.add(id);
    await give().catch((error) => {
      this.answered.delete(id);
      throw error;
    });
    this.print([{ kind: "person", text: said.trim() }]);
    this.update();
  }
}
