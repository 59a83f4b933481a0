import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Issue, NamedTrigger, TimelineEntry } from "../../src/server/wire";
import { useStored } from "../conversation/use-stored";
import { Button } from "../ui/actions";
import { Avatar, Named } from "../ui/avatar";
import { Scroller } from "../ui/display";
import { count } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { labelOf, Status } from "../ui/status";
import { Ago } from "../ui/time";
import { CommentBox, EditBox } from "./comment-box";

type Comment = Extract<TimelineEntry, { type: "comment" }>;

const DECISIONS = { action: "decided to act", no_action: "decided that nothing is needed", failed: "could not decide" };
const FIELDS: Record<string, string> = { body: "description", dependsOn: "dependencies" };
const CAUSES = { assignment: "called on the assignee", report: "reported back", fallback: "left a comment unanswered" };
const PULL_NEWS = { opened: "received", stopped: "needs a person for", merged: "merged", closed: "closed" };

/** What happened, to follow the author's name, and why. */
function wordsOf(entry: Exclude<TimelineEntry, Comment>): [string, string?] {
  switch (entry.type) {
    case "created":
      return ["created the issue"];
    case "edited":
      return [`changed the ${entry.fields.map((name) => FIELDS[name] ?? name).join(", ")}`];
    case "assigned":
      return [entry.assignee ? `assigned it to ${entry.assignee.name}` : "removed the assignee"];
    case "status":
      return [`moved it from ${labelOf(entry.from)} to ${labelOf(entry.to)}`];
    case "decision":
      return [DECISIONS[entry.outcome], entry.reason];
    case "trigger":
      return [CAUSES[entry.cause]];
    case "applied":
      return [`applied the work to ${count(entry.files, "file")} of the checkout`];
    case "pull": {
      const name = entry.pullRequest ? `pull request #${entry.pullRequest.number}` : "a pull request";
      return [`${PULL_NEWS[entry.action]} ${name}`, entry.detail ?? undefined];
    }
    case "failure":
      return ["failed", entry.reason];
    case "dropped":
      return [`dropped the pending job of ${entry.agent.name}`, entry.message];
    case "notice":
      return ["reached a limit", entry.message];
  }
}

function Lineage({ entry: { type, author, originator, jobId, createdAt } }: { entry: TimelineEntry }): ReactNode {
  return (
    <span className="text-dim text-xs">
      {originator && originator.id !== author.id && `on the authority of ${originator.name} · `}
      {jobId && type !== "dropped" && (
        <>
          <Link href={`/jobs/${jobId}`} className="underline">
            job
          </Link>{" "}
          ·{" "}
        </>
      )}
      <Ago at={createdAt} />
    </span>
  );
}

function CommentCard({ issue, comment }: { issue: Issue; comment: Comment }): ReactNode {
  const [box, open] = useStored<"edit" | "reply" | null>(`box ${comment.id}`, null);
  const { id, author, body, edited, triggers } = comment;
  // It may hold the ends of several logs.
  const text =
    author.type === "forge" ? (
      <Scroller className="max-h-96">
        <Markdown text={body} />
      </Scroller>
    ) : (
      <Markdown text={body} />
    );
  const answered = issue.timeline.find((entry) => entry.id === comment.replyTo);
  return (
    <article className="card flex flex-col gap-2 bg-panel px-3 pt-2 pb-3">
      <div className="flex flex-wrap items-center gap-x-2">
        <Named who={author} />
        {answered && <span className="text-dim">replied to {answered.author.name}</span>}
        <Lineage entry={comment} />
        {edited && <span className="text-dim text-xs">edited by {edited.by.name}</span>}
        <span className="ml-auto flex text-xs">
          {comment.canManage && (
            <Button look="quiet" aria-expanded={box === "edit"} onClick={() => open(box === "edit" ? null : "edit")}>
              Edit
            </Button>
          )}
          <Button look="quiet" aria-expanded={box === "reply"} onClick={() => open(box === "reply" ? null : "reply")}>
            Reply
          </Button>
        </span>
      </div>
      {box === "edit" ? <EditBox id={id} saved={body} close={() => open(null)} /> : text}
      <Triggers triggers={triggers} />
      {box === "reply" && <CommentBox issueId={issue.id} replyTo={id} close={() => open(null)} />}
    </article>
  );
}

export function Entry({ issue, entry }: { issue: Issue; entry: TimelineEntry }): ReactNode {
  if (entry.type === "comment") return <CommentCard issue={issue} comment={entry} />;
  const [words, why] = wordsOf(entry);
  return (
    <div className="flex gap-1.5 px-3">
      <Avatar {...entry.author} />
      <div className="min-w-0">
        <p>
          <span className="font-medium">{entry.author.name}</span>{" "}
          <span className={`mr-1 ${entry.type === "failure" ? "text-bad" : "text-dim"}`}>{words}</span>{" "}
          <Lineage entry={entry} />
        </p>
        {why && <p className="mt-1 whitespace-pre-wrap border-l-2 pl-2">{why}</p>}
        {entry.type === "trigger" && <Triggers triggers={entry.triggers} />}
      </div>
    </div>
  );
}

/** Whom something woke, or why it did not. */
function Triggers({ triggers }: { triggers: NamedTrigger[] }): ReactNode {
  return triggers.map(({ target, outcome, message, fallback, jobId }) => (
    <p key={`${target.id} ${outcome} ${fallback}`} className="flex flex-wrap items-center gap-x-1.5 text-xs">
      {outcome === "blocked" ? <span className="font-medium text-warn">Did not wake</span> : <Status state={outcome} />}
      {outcome !== "coalesced" && outcome !== "blocked" && <span className="text-dim">a job for</span>}
      {jobId && outcome !== "deferred" ? (
        <Link href={`/jobs/${jobId}`} className="link">
          {target.name}
        </Link>
      ) : (
        <span className="font-medium">{target.name}</span>
      )}
      <span className="text-dim">
        {fallback ? "and then the assignee, if the comment gets no answer" : message && `(${message})`}
      </span>
    </p>
  ));
}
