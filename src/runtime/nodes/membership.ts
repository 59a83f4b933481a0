import { allNodes, projectOfJob } from "../../kernel/queries/nodes.js";
import { lackOf } from "../../kernel/rules/placement.js";
import { findAgents } from "../../runners/acp/presets.js";
import type { Advert, NodeRow } from "../../store/cluster-schema.js";
import type { ProjectRow } from "../../store/people-schema.js";
import type { MemberRow } from "../../store/schema.js";
import { insertRows, statement } from "../../store/statement.js";
import { withLock } from "../../types/lock.js";
import type { Context } from "../context.js";
import { takeJob } from "./taking.js";

/** How long a stopped node's advert is remembered. */
const KEPT_MS = 7 * 86_400_000;

type Project = ProjectRow & { workspace: string };

/** Where this host has a registered project, if it does. */
export type CloneOf = (project: Project) => string | undefined;

const allProjects = statement<unknown, Project>((db) =>
  db
    .selectFrom("projects")
    .innerJoin("workspaces", "workspaces.id", "projects.workspaceId")
    .selectAll("projects")
    .select("workspaces.name as workspace"),
);
const forget = statement<{ id: string }, unknown>((db, p) => db.deleteFrom("nodes").where("id", "=", p.id));

/** This process as a node: it says what it can serve for as long as it lives, and takes the jobs that suit it. */
export class Membership {
  private readonly id: string;
  private advert: Advert = { projects: [], runners: [], functions: [], tools: [] };
  /** This host's directory of each project that it has seen, by id. */
  private dirs = new Map<string, string | undefined>();
  private nodes: NodeRow[] = [];
  private readonly tried = new Map<string, number>();
  private hasLeft = false;

  constructor(
    private readonly context: Context,
    private readonly cloneOf: CloneOf,
  ) {
    this.id = context.newId();
  }

  /** Renews the advert. One renewal never overtakes another. */
  beat(): Promise<void> {
    return withLock(`advert ${this.id}`, () => this.renew());
  }

  /** From now on, other hosts may take the jobs that were here. */
  leave(): Promise<void> {
    this.hasLeft = true;
    return this.beat();
  }

  serves({ profile }: MemberRow): boolean {
    return lackOf(this.advert, profile, this.nodes) === undefined;
  }

  /** Whether this node is to run a due job, which is then on this host. One with no project is not taken unasked. */
  async accepts(jobId: string): Promise<boolean> {
    const project = await this.context.kernel.store.read((session) => projectOfJob(session, jobId));
    if (!project) return false;
    if (!this.dirs.has(project.id)) await this.beat();
    const dir = this.dirs.get(project.id);
    return dir !== undefined && takeJob(this.context, jobId, { project, dir, advert: this.advert, tried: this.tried });
  }

  private async renew(): Promise<void> {
    const { kernel, node, env, options, leaseMs } = this.context;
    const projects = await kernel.store.read((session) => session.run(allProjects, {}));
    const clones = projects.map((project) => ({ ...project, clone: this.cloneOf(project) }));
    const advert: Advert = {
      projects: clones.flatMap(({ id, clone }) => (clone ? id : [])),
      runners: findAgents(env).flatMap(({ runner, found }) => (found ? runner : [])),
      functions: Object.keys(options.runners ?? {}),
      tools: Object.keys(options.tools ?? {}),
    };
    this.nodes = await kernel.store.write(async (session) => {
      const aliveUntil = Math.ceil(session.now + (this.hasLeft ? 0 : leaseMs));
      const known = await allNodes(session);
      const stale = known.filter((row) => row.id === this.id || row.aliveUntil < session.now - KEPT_MS);
      const own = { id: this.id, node, advert, aliveUntil };
      for (const row of stale) await session.run(forget, row);
      await insertRows(session, "nodes", [own]);
      return [...known.filter((row) => !stale.includes(row)), own];
    });
    this.advert = advert;
    this.dirs = new Map(clones.map(({ id, clone }) => [id, clone]));
    this.context.cluster = {
      clones: new Map(clones.flatMap(({ dir, clone }) => (clone ? [[dir, clone]] : []))),
      functions: this.nodes.flatMap((row) => row.advert.functions),
    };
  }
}
