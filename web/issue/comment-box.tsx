import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { Mention, NamedTrigger } from "../../src/server/wire";
import { api } from "../api/client";
import { useStored } from "../conversation/use-stored";
import { Button, useAction } from "../ui/actions";
import { submitOnModEnter } from "../ui/dialog";
import { DraftNotes, useDraft } from "./draft";
import { MentionInput } from "./mention-input";
import { withMentions, withNames } from "./mentions";

const TYPING_PAUSE_MS = 250;

function forecast({ target: { name }, outcome, message, fallback }: NamedTrigger): string {
  if (fallback) return `Will wake ${name} after its current job, and the assignee if ${name} does not answer.`;
  if (outcome === "blocked") return `Will not wake ${name}: ${message}`;
  if (outcome === "deferred") return `Will wake ${name} after its current job.`;
  return outcome === "coalesced" ? `Will join ${name}'s queued job.` : `Will wake ${name}.`;
}

function Preview({ id, body, replyTo }: { id: string; body: string; replyTo?: string }): ReactNode {
  const [settled, settle] = useState(body);
  useEffect(() => {
    const timer = setTimeout(() => settle(body), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [body]);
  const input = { id, body: { body: settled, replyTo } };
  const name = "POST /issues/{id}/comments/preview";
  const { data, error } = useQuery({
    queryKey: [name, input],
    queryFn: () => api(name, input),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return error?.message ?? (data && (data.triggers.map(forecast).join(" ") || "Will wake nobody."));
}

interface BoxProps {
  /** Names the draft. */
  place: string;
  label: string;
  verb: string;
  /** The comment as it is saved, for an edit. */
  saved?: string;
  post(body: string, key: string): Promise<unknown>;
  /** Says what posting it will do. */
  note(body: string): ReactNode;
  /** For a box that was opened, and closes once it is sent. */
  close?(): void;
}

function Box({ place, label, verb, saved = "", post, note, close }: BoxProps): ReactNode {
  const before = withNames(saved);
  const draft = useDraft(place, { comment: before.text });
  const [picked, setPicked] = useStored<Mention[]>(`mentions ${place}`, []);
  const body = withMentions(draft.values.comment, [...picked, ...before.picked]).trim();
  const posting = useAction(async () => {
    await draft.send((key) => post(body, key));
    setPicked([]);
    close?.();
  });
  const canPost = body !== "" && !posting.isPending;
  return (
    <form
      className="flex flex-col gap-2"
      onKeyDown={submitOnModEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (canPost) posting.mutate();
      }}
    >
      <MentionInput
        label={label}
        autoFocus={close !== undefined}
        text={draft.values.comment}
        setText={(text) => draft.set("comment", text)}
        onPick={(mention) => setPicked([mention, ...picked])}
      />
      {saved && <DraftNotes draft={draft} />}
      <div className="flex items-center gap-2">
        <p role="status" className="mr-auto text-dim">
          {body && note(body)}
        </p>
        {close && <Button onClick={close}>Close</Button>}
        <Button type="submit" look="primary" disabled={!canPost}>
          {verb}
        </Button>
      </div>
    </form>
  );
}

export function CommentBox({
  issueId: id,
  replyTo,
  close,
}: {
  issueId: string;
  replyTo?: string;
  close?(): void;
}): ReactNode {
  return (
    <Box
      place={`comment on ${replyTo ?? id}`}
      label={replyTo ? "Reply" : "Comment"}
      verb={replyTo ? "Send reply" : "Comment"}
      post={(body, key) => api("POST /issues/{id}/comments", { id, body: { body, replyTo } }, key)}
      note={(body) => <Preview id={id} body={body} replyTo={replyTo} />}
      close={close}
    />
  );
}

export function EditBox({ id, saved, close }: { id: string; saved: string; close(): void }): ReactNode {
  return (
    <Box
      place={`comment ${id}`}
      label="Edit comment"
      verb="Save"
      saved={saved}
      post={(body) => api("PATCH /comments/{id}", { id, body: { body, expected: { body: saved } } })}
      note={() => "Only mentions that you add wake anyone."}
      close={close}
    />
  );
}
