import type { ReactNode } from "react";
import { Link } from "wouter";
import type { NamedTrigger } from "../../src/server/wire";
import { Status } from "../ui/status";

/** Whom something woke, or why it did not. */
export function Triggers({ triggers }: { triggers: NamedTrigger[] }): ReactNode {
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
