import type { NodeId, NodeRow } from "../../store/cluster-schema.js";
import type { ProjectRow } from "../../store/people-schema.js";
import type { JobRow, MemberRow } from "../../store/schema.js";
import { statement } from "../../store/statement.js";
import type { Session } from "../../store/store.js";
import { listed } from "../../types/text.js";
import { isAt, isBound, lackOf } from "../rules/placement.js";
import type { JobTransaction } from "../transaction.js";

type IsGone = (node: NodeId) => boolean;

/** Nodes look for work every second. A job that is left this long is one whose files they cannot get. */
const PASSED_OVER_MS = 10_000;

const all = statement<unknown, NodeRow>((db) => db.selectFrom("nodes").selectAll().orderBy("id"));
const ofJob = statement<{ jobId: string }, ProjectRow>((db, p) =>
  db
    .selectFrom("origins")
    .innerJoin("projects", "projects.id", "origins.projectId")
    .selectAll("projects")
    .where("jobId", "=", p.jobId),
);

/** Those that have stopped too. */
export function allNodes(session: Session): Promise<NodeRow[]> {
  return session.run(all, {});
}

/** None for a job that was started on a host and has never been given to a server. */
export async function projectOfJob(session: Session, jobId: string): Promise<ProjectRow | undefined> {
  return (await session.run(ofJob, { jobId }))[0];
}

/** The live nodes that have a project. */
export function nodesFor(nodes: readonly NodeRow[], projectId: string, now: number, isGone: IsGone): NodeRow[] {
  return nodes.filter(
    ({ advert, aliveUntil, node }) => aliveUntil > now && advert.projects.includes(projectId) && !isGone(node),
  );
}

function noClone({ setup: { branch } }: Readonly<JobRow>): string | undefined {
  if (!branch) return undefined;
  const needs = `worktree.remote and a way to the commit ${branch.base.slice(0, 12)}`;
  return `No running node can get this job's branch. One needs ${needs}.`;
}

/** Says why no node can run a member of the job, or with none, any member. It gives nothing if one can. */
export async function whyUnserved(
  { session, job, now }: JobTransaction,
  isGone: IsGone = () => false,
): Promise<(member?: MemberRow) => string | undefined> {
  const project = job.endedAt === null ? await projectOfJob(session, job.id) : undefined;
  if (!project) return () => undefined;
  const nodes = await allNodes(session);
  const having = nodesFor(nodes, project.id, now, isGone);
  const stays = job.place?.home !== undefined && (isBound(job) || job.counts.liveRuns > 0);
  const able = stays ? having.filter(({ node }) => isAt(job, node)) : having;
  const where = stays ? ` on ${job.place?.host}, which has this job's files,` : "";
  const isPassedOver =
    (job.dueAt ?? now) < now - PASSED_OVER_MS && !(job.place && able.some(({ node }) => isAt(job, node)));

  return (member) => {
    if (able.length === 0) {
      return `No running node${where} serves the project "${project.name}". Start \`muster worker\` or \`muster serve\` with it.`;
    }
    const lacks = able.map(({ advert }) => member && lackOf(advert, member.profile, nodes));
    if (lacks.includes(undefined)) return isPassedOver ? noClone(job) : undefined;
    return `No running node${where} has ${listed([...new Set(lacks as string[])])}. Start one that does.`;
  };
}
