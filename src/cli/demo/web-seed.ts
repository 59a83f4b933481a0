import type { Client } from "../remote/client.js";
import { CHECK, GOAL } from "./script.js";
import { ISSUE, RELEASE_PLAN } from "./web-script.js";

async function make(api: Client, path: string, body: object): Promise<string> {
  return (await api.call<{ id: string }>("POST", path, { body })).id;
}

/** What a visitor finds on arriving: a squad, a backlog, and a job that comes to ask for approval. Gives the squad's id. */
export async function furnish(api: Client): Promise<string> {
  await make(api, "/jobs", { plan: RELEASE_PLAN, isolation: "worktree" });
  const leaderId = await make(api, "/agents", { name: "Triage", description: "Decides who takes each issue." });
  const coder = await make(api, "/agents", { name: "Coder", description: "Changes the code." });
  const writer = await make(api, "/agents", { name: "Writer", description: "Keeps the docs true." });
  const squadId = await make(api, "/squads", {
    name: "Notes API",
    description: "Looks after the notes service.",
    instructions: "Give code to Coder and docs to Writer. Put finished work in review.",
    leaderId,
    members: [
      { type: "agent", id: coder, role: "code" },
      { type: "agent", id: writer, role: "docs" },
    ],
  });
  await make(api, "/issues", { title: "Search notes by text", status: "backlog" });
  await make(api, "/issues", { title: "Decide the largest page size" });
  await make(api, "/autopilots", {
    name: "Weekly docs check",
    cron: "0 9 * * 1",
    assignee: { type: "squad", id: squadId },
  });
  return squadId;
}

/** The work that is worth watching from its start. */
export async function setToWork(api: Client, squadId: string): Promise<void> {
  await make(api, "/jobs", { goal: GOAL, checks: [CHECK] });
  await make(api, "/issues", { ...ISSUE, assignee: { type: "squad", id: squadId } });
}
