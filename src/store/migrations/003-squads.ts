import type { Query } from "../statement.js";
import { index, workspaceTable } from "./table.js";

function owned(name: string, columns: Parameters<typeof workspaceTable>[2], links: Record<string, string>): Query {
  return workspaceTable(name, ["id"], { id: "text", createdAt: "bigint", ...columns }, links);
}

export function squads(): Query[] {
  return [...directory(), ...issues(), ...issueJobs(), ...waysIn()];
}

function directory(): Query[] {
  const named = { name: "text", description: "text", archived: "integer" } as const;
  return [
    owned("agents", { ...named, profile: "text?", ownerId: "text", visibility: "text" }, { ownerId: "users" }),
    owned(
      "squads",
      { ...named, instructions: "text", avatar: "text?", creatorId: "text", leaderId: "text", roster: "text" },
      { leaderId: "agents", creatorId: "users" },
    ),
  ];
}

function issues(): Query[] {
  return [
    owned(
      "issues",
      {
        number: "integer",
        projectId: "text",
        title: "text",
        body: "text",
        status: "text",
        assigneeType: "text?",
        assigneeId: "text?",
        parentId: "text?",
        rootId: "text",
        author: "text",
        originatorId: "text",
        budget: "text",
        branch: "text?",
        hops: "integer",
        hopsTold: "integer",
        held: "text?",
        delegator: "text?",
        reported: "text?",
        seq: "integer",
        updatedAt: "bigint",
      },
      { parentId: "issues", projectId: "projects", originatorId: "users" },
    ),
    index("issues_number", "issues", ["workspaceId", "number"], { unique: true }),
    index("issues_family", "issues", ["rootId"]),
    index("issues_assignee", "issues", ["assigneeId"], { set: "assigneeId" }),
    index("issues_branch", "issues", ["branch"], { set: "branch" }),
    workspaceTable(
      "issueDependencies",
      ["issueId", "onId"],
      { issueId: "text", onId: "text" },
      { issueId: "issues", onId: "issues" },
    ),
    index("issueDependencies_on", "issueDependencies", ["onId"]),
    owned(
      "timeline",
      { issueId: "text", seq: "integer", author: "text", jobId: "text?", originatorId: "text?", entry: "text" },
      { issueId: "issues", originatorId: "users" },
    ),
    index("timeline_issue", "timeline", ["issueId", "seq"], { unique: true }),
    workspaceTable(
      "attentions",
      ["issueId", "userId"],
      { issueId: "text", userId: "text", why: "text", createdAt: "bigint" },
      { issueId: "issues", userId: "users" },
    ),
  ];
}

function issueJobs(): Query[] {
  return [
    owned(
      "issueJobs",
      {
        issueId: "text?",
        rootId: "text?",
        seq: "integer",
        agentId: "text",
        squadId: "text?",
        isLeader: "integer",
        originatorId: "text",
        autopilotId: "text?",
        status: "text",
        causes: "text",
        handed: "text",
        decision: "text?",
        usage: "text?",
        endedAt: "bigint?",
      },
      { issueId: "issues", agentId: "agents", squadId: "squads", originatorId: "users" },
    ),
    index("issueJobs_issue", "issueJobs", ["issueId", "seq"]),
    index("issueJobs_family", "issueJobs", ["rootId"]),
    index("issueJobs_open", "issueJobs", ["agentId"], { unset: "endedAt" }),
  ];
}

function waysIn(): Query[] {
  return [
    owned(
      "autopilots",
      {
        name: "text",
        projectId: "text",
        ownerId: "text",
        assigneeType: "text",
        assigneeId: "text",
        title: "text",
        body: "text",
        cron: "text?",
        timeZone: "text",
        dueAt: "bigint?",
        secret: "text?",
        enabled: "integer",
        lastIssueId: "text?",
        seq: "integer",
      },
      { projectId: "projects", ownerId: "users" },
    ),
    index("autopilots_due", "autopilots", ["dueAt"], { set: "dueAt" }),
    owned(
      "firings",
      {
        autopilotId: "text",
        seq: "integer",
        source: "text",
        key: "text",
        clickedBy: "text?",
        squadId: "text?",
        outcome: "text",
        explanation: "text?",
        issueId: "text?",
      },
      { autopilotId: "autopilots", issueId: "issues" },
    ),
    index("firings_once", "firings", ["autopilotId", "source", "key"], { unique: true }),
    index("firings_history", "firings", ["autopilotId", "seq"]),
    owned("githubHooks", { secret: "text?" }, { id: "projects" }),
  ];
}
