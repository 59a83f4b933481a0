import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { Mention, NamedTrigger } from "../../src/server/wire";
import { api } from "../api/client";
import { Button, useAction } from "../ui/actions";
import { submitOnModEnter } from "../ui/dialog";
import { MentionInput } from "./mention-input";
import { withMentions } from "./mentions";

const TYPING_PAUSE_MS = 250;

function forecast({ target: { name }, outcome, message, fallback }: NamedTrigger): string {
  if (fallback) return `Goes to ${name} if it gets no answer.`;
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

export function CommentBox({
  issueId: id,
  replyTo,
  onPosted,
}: {
  issueId: string;
  replyTo?: string;
  onPosted?(): void;
}): ReactNode {
  const [text, setText] = useState("");
  const [picked, setPicked] = useState<Mention[]>([]);
  const body = withMentions(text, picked).trim();
  const posting = useAction(async () => {
    await api("POST /issues/{id}/comments", { id, body: { body, replyTo } });
    setText("");
    setPicked([]);
    onPosted?.();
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
      <MentionInput text={text} setText={setText} onPick={(mention) => setPicked([mention, ...picked])} />
      <div className="flex items-center justify-between gap-3">
        <p role="status" className="text-dim">
          {body && <Preview id={id} body={body} replyTo={replyTo} />}
        </p>
        <Button type="submit" look="primary" disabled={!canPost}>
          {replyTo ? "Send reply" : "Comment"}
        </Button>
      </div>
    </form>
  );
}
