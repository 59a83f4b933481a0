import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Issue, NamedTrigger, TimelineEntry } from "../../src/server/wire";
import { api } from "../api/client";
import { Button } from "../ui/actions";
import { Avatar, Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { TextField } from "../ui/fields";
import { Markdown } from "../ui/markdown";
import { labelOf, Status } from "../ui/status";
import { Ago } from "../ui/time";
import { CommentBox } from "./comment-box";

type Comment = Extract<TimelineEntry, { type: "comment" }>;

const DECISIONS = { action: "decided to act", no_action: "decided that nothing is needed", failed: "could not decide" };
const CAUSES = { assignment: "called on the assignee", report: "reported back", fallback: "left a comment unanswered" };

/** What happened, to follow the author's name, and why. */
function wordsOf(entry: Exclude<TimelineEntry, Comment>): [string, string?] {
  switch (entry.type) {
    case "created":
      return ["created the issue"];
    case "edited":
      return [`changed the ${entry.fields.join(", ")}`];
    case "assigned":
      return [entry.assignee ? `assigned it to ${entry.assignee.name}` : "removed the assignee"];
    case "status":
      return [`moved it from ${labelOf(entry.from)} to ${labelOf(entry.to)}`];
    case "decision":
      return [DECISIONS[entry.outcome], entry.reason];
    case "trigger":
      return [CAUSES[entry.cause]];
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
  const [isReplying, setReplying] = useState(false);
  const { id, author, body, edited, triggers } = comment;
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
            <FormDialog
              trigger={<Button look="quiet">Edit</Button>}
              title="Edit comment"
              description="Only mentions that you add wake anyone."
              verb="Save"
              submit={({ text }) => api("PATCH /comments/{id}", { id, body: { body: text("body") } })}
            >
              <TextField label="Text" name="body" rows={6} defaultValue={body} required />
            </FormDialog>
          )}
          <Button look="quiet" aria-expanded={isReplying} onClick={() => setReplying(!isReplying)}>
            Reply
          </Button>
        </span>
      </div>
      <Markdown text={body} />
      <Triggers triggers={triggers} />
      {isReplying && <CommentBox issueId={issue.id} replyTo={id} onPosted={() => setReplying(false)} />}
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
      <Status state={outcome} />
      {outcome !== "coalesced" && outcome !== "blocked" && <span className="text-dim">a job for</span>}
      {jobId && outcome !== "deferred" ? (
        <Link href={`/jobs/${jobId}`} className="link">
          {target.name}
        </Link>
      ) : (
        <span className="font-medium">{target.name}</span>
      )}
      <span className="text-dim">{fallback ? "if the comment gets no answer" : message}</span>
    </p>
  ));
}
