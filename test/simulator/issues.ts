import { userPrincipal } from "../../src/issues/access.js";
import { postComment } from "../../src/issues/comments/comments.js";
import { writeMention } from "../../src/issues/comments/mentions.js";
import { changeIssue, createIssue, type IssueChange } from "../../src/issues/issues.js";
import { createAgent, createSquad } from "../../src/issues/squads.js";
import { get, type IssueTransaction, openIssueTransaction } from "../../src/issues/transaction.js";
import { registerProject } from "../../src/people/projects.js";
import type { Actor } from "../../src/people/users.js";
import { ensureWorkspace } from "../../src/people/users.js";
import type { Host } from "../../src/runtime/host.js";
import type { Party } from "../../src/store/squad-schema.js";
import { DIR, type World, world } from "./world.js";

const workspaces = new WeakMap<World, { owner: Actor; parties: Party[] }>();

export function assignee(): Party | undefined {
  return world.random.pick(workspaces.get(world)?.parties ?? []);
}

export function comment(): string {
  const mentioned = world.random.some(workspaces.get(world)?.parties ?? [], 0.25);
  return [`Note ${world.mark()}`, ...mentioned.map((party) => writeMention(party, "you"))].join(" ");
}

/** Sets up two agents and a squad of them, and gives one of the three an issue. */
export function openIssue({ kernel, startJob }: Host): Promise<unknown> {
  return kernel.transact(async (command) => {
    const owner = await ensureWorkspace(command.session);
    await registerProject(command.session, owner.workspaceId, DIR);
    const tx = await openIssueTransaction(command, owner.workspaceId, startJob);
    const chief: Party = { type: "agent", id: (await createAgent(tx, owner, { name: "chief" })).id };
    const coder = { type: "agent", id: (await createAgent(tx, owner, { name: "coder" })).id } as const;
    const members = [{ ...coder, role: "codes" }];
    const squad = await createSquad(tx, owner, { name: "Core", leaderId: chief.id, members });
    workspaces.set(world, { owner, parties: [chief, coder, { type: "squad", id: squad.id }] });
    const budget = world.random.chance(0.2) ? { maxTokens: world.random.between(200, 2000) } : undefined;
    await createIssue(tx, userPrincipal(owner.userId), { title: "Fix it", assignee: assignee(), budget });
  });
}

function onIssues(
  { kernel, startJob }: Host,
  work: (tx: IssueTransaction, owner: Actor) => Promise<unknown>,
): Promise<unknown> {
  const { owner } = workspaces.get(world) as { owner: Actor };
  return kernel.transact(async (command) =>
    work(await openIssueTransaction(command, owner.workspaceId, startJob), owner),
  );
}

export function editIssue(host: Host, id: string, change: IssueChange): Promise<unknown> {
  return onIssues(host, async (tx, owner) => changeIssue(tx, await get(tx, "issues", id), owner, change));
}

/** A person comments on an issue, gives it to another, or moves it. */
export function meddleWithIssue(host: Host): Promise<unknown> {
  const { random, ledger } = world;
  const id = random.pick([...ledger.issues.keys()]);
  if (random.chance(0.2)) return editIssue(host, id, { assignee: assignee() });
  if (random.chance(0.25))
    return editIssue(host, id, { status: random.pick(["cancelled", "todo", "backlog", "done"]) });
  return onIssues(host, async (tx, { userId }) =>
    postComment(tx, await get(tx, "issues", id), userPrincipal(userId), { body: comment() }),
  );
}
