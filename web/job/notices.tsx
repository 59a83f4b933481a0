import { Info } from "lucide-react";
import type { ReactNode } from "react";
import type { Job } from "../../src/server/wire";
import { useLog } from "../api/queries";
import { count } from "../ui/figures";
import { Fold } from "../ui/fold";
import { Output } from "../ui/output";

/** What the host had to say about the job, such as that a setting was ignored. The newest is in view. */
export function Notices({ job }: { job: Job }): ReactNode {
  const notices = (useLog(job.id, { type: "job.notice" }).data ?? []).filter((event) => event.type === "job.notice");
  const newest = notices.at(-1);
  if (!newest) return null;
  const line = (
    <>
      <Info className="text-dim" />
      <span className="shrink-0 font-medium">{count(notices.length, "notice")}</span>
      <span className="truncate text-dim">{newest.text}</span>
    </>
  );
  return (
    <Fold line={line}>
      <Output text={notices.map(({ at, text }) => `${new Date(at).toLocaleTimeString()}  ${text}`).join("\n")} />
    </Fold>
  );
}
