import type { Commit } from "../../api.js";
import type { EventBody } from "../../types/event.js";
import type { JobStatus } from "../../types/status.js";
import { block, brief, type Line, toned } from "../terminal/line.js";

export function commitLines(made: Commit | null): Line[] {
  if (!made) return ["Nothing to commit: the job has no change that is not committed already."];
  return [`Committed ${made.commit.slice(0, 12)}: ${made.subject}`, ...made.paths.map((path) => `  ${path}`)];
}

/** What has just happened to a pull request, in a line. */
export function pullNews({ action, pullRequest, detail }: Extract<EventBody, { type: "pull.updated" }>): Line {
  const name = pullRequest ? `pull request #${pullRequest.number}` : "the pull request";
  const more = brief(detail ?? "", 2000);
  switch (action) {
    case "opened":
      return [toned("good", `opened ${name}`), `${pullRequest?.draft ? " as a draft" : ""}: ${pullRequest?.url}`];
    case "pushed":
      return `pushed ${more} to ${name}`;
    case "feedback":
      return `${name} has ${more}, so a new turn begins`;
    case "answered":
      return `answered on ${name}`;
    case "waiting":
      return [toned("warn", "waits for the forge: "), more];
    case "stopped":
      return [toned("warn", `${name} needs you: `), more];
    case "merged":
    case "closed":
      return [toned(action === "merged" ? "good" : "bad", `${name} was ${action}`), more && `. ${more}`];
  }
}

/** Where a job's pull request stands, and what Muster waits for. */
export function pullLines({
  pullRequest: pull,
  publishing,
  endedAt,
}: Pick<JobStatus, "pullRequest" | "publishing" | "endedAt">): Line[] {
  const state = pull?.state === "open" && pull.draft ? "open, as a draft" : pull?.state;
  const lines: Line[] = pull ? [[toned("strong", `Pull request #${pull.number}`), ` is ${state}: ${pull.url}`]] : [];
  if (publishing?.state === "stopped") {
    return [
      ...lines,
      toned("warn", pull ? "It needs you:" : "No pull request has been opened:"),
      ...block(publishing.reason ?? ""),
    ];
  }
  if (publishing?.reason) return [...lines, [toned("warn", "It waits for the forge: "), brief(publishing.reason, 500)]];
  if (!publishing || endedAt === null) return lines;
  const watching = "It is watched for failed checks, comments and conflicts, with no model call.";
  return [...lines, toned("dim", publishing.state === "watching" ? watching : "Its work is to be pushed.")];
}
