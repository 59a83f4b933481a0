import type { LiveJob } from "../../../api.js";
import type { ApprovalRecord } from "../../../types/status.js";
import { brief, type Line, toned } from "../../terminal/line.js";
import { briefCall, isQuestion, planIn, requestLines } from "../../views/call.js";
import type { Chat } from "../chat.js";
import type { Block } from "../transcript.js";

/** A key that was meant for something else must not answer a request that nobody has read. */
const READING_MS = 500;

type Choice = "yes" | "always" | "no";
const CHOICES = new Map(
  (["yes", "always", "no"] as const).flatMap((word): [string, Choice][] => [
    [word, word],
    [word.charAt(0), word],
  ]),
);

/** The approvals and questions that wait for the person, put to them one at a time. */
export class Requests {
  private waiting: ApprovalRecord[] = [];
  private readonly answered = new Set<string>();
  private shownId: string | undefined;
  private shownAt = 0;
  /** The person has said no, and may now say why. */
  private isDenying = false;

  constructor(private readonly print: (blocks: Block[]) => void) {}

  get current(): ApprovalRecord | undefined {
    return this.waiting[0];
  }

  /** Whether the request is answered by a key, and not in words. */
  private get wantsKey(): boolean {
    return this.current !== undefined && !isQuestion(this.current) && !this.isDenying;
  }

  /** Whether Enter alone says something. */
  get wantsReason(): boolean {
    return this.isDenying;
  }

  /** Each request goes to the scrollback whole, however long it is. */
  update(pending: ApprovalRecord[] = this.waiting): void {
    this.waiting = pending.filter(({ id }) => !this.answered.has(id));
    const { current } = this;
    if (current?.id === this.shownId) return;
    [this.shownId, this.isDenying] = [current?.id, false];
    if (!current) return;
    this.shownAt = Date.now();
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

  /** Whether the editor's text is meant as a choice. It is never taken for one before the request could be read. */
  choiceIn(text: string): { choice: Choice; isRead: boolean } | undefined {
    const choice = this.wantsKey ? CHOICES.get(text.trim().toLowerCase()) : undefined;
    if (!choice || (choice === "always" && this.current?.like.length === 0)) return undefined;
    return { choice, isRead: Date.now() - this.shownAt > READING_MS };
  }

  async choose(choice: Choice, job: LiveJob): Promise<void> {
    const { current } = this;
    const always = choice === "always";
    if (choice === "no") this.isDenying = true;
    else if (current)
      await this.answer(current, always ? "Approved, always." : "Approved.", () => job.approve(current.id, { always }));
  }

  /** Goes back from a no. False if there was none. */
  reconsider(): boolean {
    const { isDenying } = this;
    this.isDenying = false;
    return isDenying;
  }

  /** Takes words that are no choice. False if they are not about the request, and have yet to be sent. */
  async reply(text: string, chat: Chat): Promise<boolean> {
    const { current } = this;
    const { job } = chat;
    if (!current || !job || /^[!/]/.test(text)) return false;
    const deny = (reason?: string): Promise<void> => job.deny(current.id, reason);
    if (this.isDenying) await this.answer(current, `Denied. ${text}`, () => deny(text || undefined));
    else if (current.member !== chat.transcript.lead || chat.addresseeOf(text) !== undefined) return false;
    else if (isQuestion(current)) await this.answer(current, text, () => chat.say(text));
    // The lead could not read a message while it waits, and one that is written now means "do this instead".
    else await this.answer(current, "Denied.", () => chat.say(text).then(() => deny("Their message says why.")));
    return true;
  }

  lines(typed: string): Line[] {
    const { current } = this;
    if (!current) return [];
    const { member, tool, args, like } = current;
    const more = this.waiting.length > 1 ? toned("dim", `  (${this.waiting.length - 1} more)`) : "";
    if (isQuestion(current)) return [[toned("warn", `Your answer to ${member}:`), more]];
    if (this.isDenying) return [toned("warn", "Why not? Enter denies, Esc goes back.")];
    if (typed && !this.choiceIn(typed))
      return [
        toned("warn", "A request waits. Clear your text to answer it. A message denies a request of the lead's."),
      ];
    // The request itself may have scrolled away.
    const what = `${member}: ${planIn(current) === null ? brief(briefCall(tool, args), 60) : "the plan"}`;
    return [
      toned("dim", like.length > 0 ? `${what}. Always allows ${brief(like.join(", "), 400)}` : what),
      [toned("warn", `Approve? [y] yes  [n] no${like.length > 0 ? "  [a, Enter] always" : ""}`), more],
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
