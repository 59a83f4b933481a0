import type { UseQueryResult } from "@tanstack/react-query";
import type { Approval, IssueListing, JobListing, Need } from "../../src/server/wire";
import { useList } from "../api/queries";

interface Needs {
  /** The first query that has no answer yet, if there is one. */
  query: UseQueryResult<unknown>;
  approvals: (Approval & { job: JobListing })[];
  paused: JobListing[];
  failed: JobListing[];
  /** Jobs whose pull request has stopped. An issue's is among `raised`. */
  stopped: JobListing[];
  inReview: IssueListing[];
  raised: IssueListing[];
  count: number;
}

/** With a project's id, only what belongs to it. */
export function useNeeds(project = ""): Needs {
  const jobs = useList("GET /needs-you", {});
  const reviews = useList("GET /issues", { query: { status: "in_review" } });
  const attention = useList("GET /issues", { query: { attention: true } });
  const isWanted = ({ projectId }: JobListing | IssueListing): boolean => !project || projectId === project;
  const needs: Need[] = (jobs.data ?? []).filter(({ job }) => isWanted(job));
  const lists = {
    approvals: needs.flatMap(({ job, approvals }) => approvals.map((approval) => ({ ...approval, job }))),
    paused: needs
      .filter(({ job, approvals }) => job.paused && (approvals.length === 0 || job.paused.kind === "budget"))
      .map(({ job }) => job),
    failed: needs
      .map(({ job }) => job)
      .filter(({ status, publishing }) => status === "failed" && publishing?.state !== "stopped"),
    stopped: needs.map(({ job }) => job).filter(({ publishing }) => publishing?.state === "stopped"),
    inReview: (reviews.data ?? []).filter((issue) => !issue.attention && isWanted(issue)),
    raised: (attention.data ?? []).filter(isWanted),
  };
  const query = [jobs, reviews, attention].find(({ data }) => !data) ?? jobs;
  return { ...lists, query, count: Object.values(lists).flat().length };
}
