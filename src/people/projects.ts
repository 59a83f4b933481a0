import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { ProjectRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import { head, listed } from "../types/text.js";

const inWorkspace = statement<{ workspaceId: string }, ProjectRow>((db, p) =>
  db.selectFrom("projects").selectAll().where("workspaceId", "=", p.workspaceId).orderBy("createdAt").orderBy("id"),
);

/** Oldest first. */
export function projectsOf(session: Session, workspaceId: string): Promise<ProjectRow[]> {
  return session.run(inWorkspace, { workspaceId });
}

/** For the operator alone: no route takes a directory. Registering one again gives the same project. */
export async function registerProject(session: Session, workspaceId: string, dir: string): Promise<ProjectRow> {
  await session.lock("projects");
  const projects = await projectsOf(session, workspaceId);
  const known = projects.find((project) => project.dir === dir);
  if (known) return known;

  const stem = basename(dir) || "root";
  let name = stem;
  for (let count = 2; projects.some((project) => project.name === name); count++) name = `${stem}-${count}`;
  const project = { id: randomUUID(), workspaceId, name, dir, createdAt: session.now };
  await insertRows(session, "projects", [project]);
  return project;
}

/** The project that a request means: by id or name, or with neither, the only one. */
export async function projectNamed(session: Session, workspaceId: string, given?: string): Promise<ProjectRow> {
  const projects = await projectsOf(session, workspaceId);
  const [found, second] = projects.filter(({ id, name }) => given === undefined || given === id || given === name);
  if (found && !second) return found;

  const names = projects.map(({ name }) => name);
  const advice = names.length > 0 ? `Name one of: ${listed(names)}.` : "Start the server with --dir to register one.";
  if (given === undefined) throw new Refusal("missing_project", `project: missing. ${advice}`, ["project"]);
  throw new Refusal("not_found", `There is no project "${head(given, 60)}". ${advice}`, ["project"]);
}
