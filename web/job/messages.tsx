import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Job } from "../../src/server/wire";
import { useLog } from "../api/queries";
import { LongList } from "../ui/long-list";
import { Markdown } from "../ui/markdown";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/time";

export function Messages({ job }: { job: Job }): ReactNode {
  const log = useLog(job.id, { type: "message.sent" });
  return (
    <Loaded query={log}>
      {(events) =>
        events.length === 0 ? (
          <Empty title="No messages">
            Results pass along the graph without any. Questions and steering appear here.
          </Empty>
        ) : (
          <LongList
            label="Messages"
            items={events.filter((event) => event.type === "message.sent")}
            keyOf={({ seq }) => seq}
            rowHeight={68}
            className="-mt-4"
          >
            {({ from, to, text, at }) => (
              <div className="border-b py-3">
                <p className="mb-0.5 flex items-center gap-1.5 font-medium">
                  {from} <ArrowRight role="img" aria-label="to" className="text-dim" /> {to}{" "}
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
