import type { Body, Input } from "../../server/wire.js";
import type { Client } from "../remote/client.js";
import { CHECK, GOAL } from "./script.js";
import { ISSUE, RELEASE_PLAN } from "./web-script.js";

async function make<Name extends `POST /${"jobs" | "agents" | "squads" | "issues" | "autopilots"}`>(
  api: Client,
  name: Name,
  body: Body<Name>,
): Promise<string> {
  return (await api.call(name, { body } as Input<Name>)).id;
}

/** What a visitor finds on arriving: a squad, a backlog, and a job that comes to ask for approval. Gives the squad's id. */
export async function seed(api: Client): Promise<string> {
  await make(api, "POST /jobs", { plan: RELEASE_PLAN, isolation: "worktree" });
  const leaderId = await make(api, "POST /agents", { name: "Triage", description: "Decides who takes each issue." });
  const coder = await make(api, "POST /agents", { name: "Coder", description: "Changes the code." });
  const writer = await make(api, "POST /agents", { name: "Writer", description: "Keeps the docs true." });
  const squadId = await make(api, "POST /squads", {
    name: "Notes API",
    description: "Looks after the notes service.",
    instructions: "Give code to Coder and docs to Writer. Put finished work in review.",
    leaderId,
    members: [
      { type: "agent", id: coder, role: "code" },
      { type: "agent", id: writer, role: "docs" },
    ],
  });
  await make(api, "POST /issues", { title: "Search notes by text", status: "backlog" });
  await make(api, "POST /issues", { title: "Decide the largest page size" });
  await make(api, "POST /autopilots", {
    name: "Weekly docs check",
    cron: "0 9 * * 1",
    assignee: { type: "squad", id: squadId },
  });
  return squadId;
}

/** The work that is worth watching from its start. */
export async function startWork(api: Client, squadId: string): Promise<void> {
  await make(api, "POST /jobs", { goal: GOAL, checks: [CHECK] });
  await make(api, "POST /issues", { ...ISSUE, assignee: { type: "squad", id: squadId } });
}
