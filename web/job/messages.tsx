import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Event, Job } from "../../src/server/wire";
import { useLog } from "../api/queries";
import { Tag } from "../ui/display";
import { LongList } from "../ui/long-list";
import { Markdown } from "../ui/markdown";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/time";

const PERSON = "user";

interface Message {
  seq: number;
  at: number;
  from: string;
  to: string;
  text: string;
  kind?: "question" | "answer" | "declined";
}

/** A question to a person and its answer are stored as an approval, and belong here too. */
function messagesOf(events: Event[], { approvals }: Job): Message[] {
  const questions = new Map(approvals.filter(({ tool }) => tool === "ask_user").map((each) => [each.id, each]));
  return events
    .flatMap((event): Message[] => {
      if (event.type === "message.sent") return [event];
      if (event.type !== "approval.requested" && event.type !== "approval.decided") return [];
      const question = questions.get(event.id);
      if (!question) return [];
      const { seq, at, member } = event;
      if (event.type === "approval.requested")
        return [{ seq, at, from: member, to: PERSON, text: event.reason, kind: "question" }];
      if (event.status === "withdrawn") return [];
      // Release 0.1.0 left the answer out of the event.
      const text = event.answer ?? question.answer ?? "";
      return [{ seq, at, from: PERSON, to: member, text, kind: event.status === "approved" ? "answer" : "declined" }];
    })
    .sort((left, right) => left.seq - right.seq);
}

export function Messages({ job }: { job: Job }): ReactNode {
  const logs = [
    useLog(job.id, { type: "message.sent" }),
    useLog(job.id, { type: "approval.requested" }),
    useLog(job.id, { type: "approval.decided" }),
  ] as const;
  const messages = messagesOf(
    logs.flatMap(({ data }) => data ?? []),
    job,
  );
  return (
    <Loaded query={logs.find(({ data }) => !data) ?? logs[0]}>
      {() =>
        messages.length === 0 ? (
          <Empty title="No messages">
            Results pass along the graph without any. Questions and steering appear here.
          </Empty>
        ) : (
          <LongList label="Messages" items={messages} keyOf={({ seq }) => seq} rowHeight={68} className="-mt-4">
            {({ from, to, text, at, kind }) => (
              <div className="border-b py-3">
                <p className="mb-0.5 flex items-center gap-1.5 font-medium">
                  {from} <ArrowRight role="img" aria-label="to" className="text-dim" /> {to} {kind && <Tag>{kind}</Tag>}
                  <Ago at={at} className="ml-auto" />
                </p>
                <Markdown text={text} />
              </div>
            )}
          </LongList>
        )
      }
    </Loaded>
  );
}
