import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { Issue, IssueWork } from "../../src/server/wire";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { Changes } from "../diff/job-diff";
import { Publish, PullCard } from "../job/pull-request";
import { CheckLine } from "../task/delivery";
import { ActionButton, Button, tell } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Scroller } from "../ui/display";
import { count } from "../ui/format";
import { Section } from "../ui/page";
import { Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { moveIssue } from "./controls";

const TAKEN = {
  applied: "It has been applied to the project's checkout.",
  merged: "It has been merged into the project's checkout.",
};

function Apply({ issue, work }: { issue: Issue; work: IssueWork }): ReactNode {
  // The branch may move while the dialog is open, and what is applied must be what was read.
  const [commit, setCommit] = useState<string>();
  const others =
    work.buildsOn.length > 0
      ? ` It also writes the work of ${work.buildsOn.join(", ")}, which is not in this diff.`
      : "";
  async function apply(): Promise<void> {
    const { paths } = await api("POST /issues/{id}/apply", { id: issue.id, body: { commit } });
    tell(paths.length > 0 ? `${count(paths.length, "file")} changed.` : "The checkout has all of it already.");
  }
  return (
    <FormDialog
      trigger={
        work.cannotApply === null && (
          <Button
            look={work.taken || issue.pullRequest ? undefined : "primary"}
            onClick={() => setCommit(work.commit ?? undefined)}
          >
            {work.taken ? "Apply again" : "Apply"}
          </Button>
        )
      }
      title={`Apply the work of #${issue.number}?`}
      description={`Writes it to the checkout of ${issue.projectName}. Nothing is committed.${others}`}
      verb="Apply"
      submit={apply}
    />
  );
}

/** It scrolls by itself, so that a long one does not bury the discussion below. */
function Patch({ patch }: { patch: string }): ReactNode {
  return (
    <Scroller className="max-h-[75dvh]">
      <Changes diff={{ patch, paths: [] }} />
    </Scroller>
  );
}

function Delivery({ delivery, issue }: { delivery: IssueWork["deliveries"][number]; issue: Issue }): ReactNode {
  const { jobId, agentName, issueNumber, checked, checks, patch } = delivery;
  return (
    <div className="flex flex-col gap-1">
      <p className="flex flex-wrap items-center gap-x-3">
        <Status state={checked ? "checked" : "unchecked"} />
        <Link href={`/jobs/${jobId}`} className="link">
          The job of {agentName}
          {issueNumber !== issue.number && ` on #${issueNumber}`}
        </Link>
      </p>
      {checks.map((check) => (
        <CheckLine key={check.setBy + check.command} check={check} />
      ))}
      {patch && <Patch patch={patch} />}
    </div>
  );
}

/** What the issue's family has changed, how that was checked, and the ways to take it. */
export function Work({ issue }: { issue: Issue }): ReactNode {
  const { id } = issue;
  const query = useRead("GET /issues/{id}/work", { id });
  const mayPublish = query.data?.cannotPublish === null;
  async function publish(base?: string): Promise<void> {
    for (const notice of (await api("POST /issues/{id}/pull-request", { id, body: { base } })).notices) tell(notice);
  }
  const isMerged = issue.status === "done" && issue.pullRequest?.state === "merged";
  const actions = query.data && (
    <>
      <Apply issue={issue} work={query.data} />
      <Publish of={issue} isOffered={mayPublish && query.data.patch !== "" && !isMerged} publish={publish} />
      {issue.status === "in_review" && <ActionButton act={() => moveIssue(issue, "done")}>Mark done</ActionButton>}
    </>
  );
  return (
    <Section title="Work" actions={actions}>
      <PullCard
        of={issue}
        stop={(mayPublish || issue.canManage) && (() => api("DELETE /issues/{id}/pull-request", { id }))}
      />
      <Loaded query={query}>
        {({ taken, cannotApply, deliveries, patch }) => (
          <>
            {(taken ?? cannotApply) && <p className="text-dim">{taken ? TAKEN[taken] : cannotApply}</p>}
            {deliveries.map((delivery) => (
              <Delivery key={delivery.jobId} delivery={delivery} issue={issue} />
            ))}
            {patch && <Patch patch={patch} />}
          </>
        )}
      </Loaded>
    </Section>
  );
}
