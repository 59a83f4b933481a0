import { mergeTrees } from "../workspace/git/commits.js";
import { askGit } from "../workspace/git/git.js";
import type { CiResult, Comment } from "./api/forge.js";
import { markerIn } from "./description.js";
import type { Origin } from "./locate.js";
import { commentText, failureText } from "./prompts.js";

// What has come back from a pull request. No model is called here.

const LOG_CHARS = 6000;
const MOST_LOGS = 5;
/** Comments beyond this are left for the next turn. */
const TURN_CHARS = 150_000;

/** One thing that needs work. */
export interface Item {
  /** It is acted on once for each key. */
  key: string;
  kind: "comment" | "failure" | "conflict";
  text(): Promise<string> | string;
}

export interface Feedback {
  items: Item[];
  /** The keys of what is new and needs nothing. */
  ignored: string[];
  /** Someone with write access has said something. */
  personSpoke: boolean;
  /** Checks that fail here, and on the base too. */
  inherited: string[];
  /** Who has commented without write access. */
  strangers: string[];
}

/** Asks the forge once for each login. */
export function standings({ forge, bots }: Origin): (login: string) => Promise<"person" | "bot" | "stranger"> {
  const writers = new Map<string, boolean>();
  return async (login) => {
    if (bots.some((bot) => bot.toLowerCase() === login.toLowerCase())) return "bot";
    if (!writers.has(login)) writers.set(login, !login.endsWith("[bot]") && (await forge.mayWrite(login)));
    return writers.get(login) ? "person" : "stranger";
  };
}

export async function readComments(origin: Origin, comments: Comment[], handled: Set<string>): Promise<Feedback> {
  const feedback: Feedback = { items: [], ignored: [], personSpoke: false, inherited: [], strangers: [] };
  const standingOf = standings(origin);
  let room = TURN_CHARS;
  for (const comment of comments) {
    const key = `comment ${comment.id}`;
    if (handled.has(key) || markerIn(comment.body)) continue;
    const standing = await standingOf(comment.author);
    if (standing === "stranger") feedback.strangers.push(comment.author);
    feedback.personSpoke ||= standing === "person";
    if (standing === "stranger" || comment.review === "approved" || !comment.body.trim()) feedback.ignored.push(key);
    else if (room > 0) {
      const text = commentText(comment);
      room -= text.length;
      feedback.items.push({ key, kind: "comment", text: () => text });
    }
  }
  return feedback;
}

/** Adds the checks that have failed on `head`. */
export async function addFailures(
  feedback: Feedback,
  { forge, remote }: Origin,
  { head, baseTip }: { head: string; baseTip: string },
  handled: Set<string>,
): Promise<void> {
  const keyOf = ({ id }: CiResult): string => `failure ${head} ${id}`;
  const failed = (await forge.ciResults(head)).filter((each) => each.state === "failed" && !handled.has(keyOf(each)));
  if (failed.length === 0) return;

  // CI runs on the branch or on its merge with the base, so the fault may have come with either of these.
  const bases = new Set([baseTip, (await askGit(remote.checkout.git, ["merge-base", head, baseTip])) ?? baseTip]);
  const onBase = new Set<string>();
  for (const commit of bases) {
    for (const { name, state } of await forge.ciResults(commit)) if (state === "failed") onBase.add(checkOf(name));
  }
  let logs = 0;
  for (const result of failed) {
    if (onBase.has(checkOf(result.name))) {
      feedback.ignored.push(keyOf(result));
      feedback.inherited.push(result.name);
      continue;
    }
    const hasRoom = ++logs <= MOST_LOGS;
    const text = async (): Promise<string> =>
      failureText(result, hasRoom ? await forge.logEnd(result, LOG_CHARS) : null);
    feedback.items.push({ key: keyOf(result), kind: "failure", text });
  }
}

/** Gitea Actions adds the event to a check's name, and that differs between a branch and a pull request. */
function checkOf(name: string): string {
  return name.replace(/ \((push|pull_request\w*)\)$/, "");
}

/** A forge's own word on conflicts is often late or wrong, so git is asked. */
export async function conflictsWithBase({ remote }: Origin, head: string, baseTip: string): Promise<string[]> {
  return (await mergeTrees(remote.checkout.git, head, baseTip)).conflicts;
}

/** Such as "2 comments and a failed check". */
export function nameItems(items: Item[]): string {
  const nouns = { comment: "comment", failure: "failed check", conflict: "conflict" };
  const counted = Object.entries(nouns).flatMap(([kind, noun]) => {
    const count = items.filter((item) => item.kind === kind).length;
    return count === 0 ? [] : count === 1 ? `a ${noun}` : `${count} ${noun}s`;
  });
  return new Intl.ListFormat("en-GB").format(counted);
}
