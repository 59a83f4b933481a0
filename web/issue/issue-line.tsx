import type { ReactNode } from "react";
import { Link } from "wouter";
import type { IssueListing } from "../../src/server/wire";
import { Status } from "../ui/status";

export function IssueLine({ issue }: { issue: IssueListing }): ReactNode {
  return (
    <span className="flex min-w-0 flex-1 basis-72 items-center gap-2">
      <Status bare state={issue.status} />
      <span className="text-dim tabular-nums">#{issue.number}</span>
      <Link href={`/issues/${issue.number}`} className="link truncate">
        {issue.title}
      </Link>
    </span>
  );
}
