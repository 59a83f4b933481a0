import { z } from "zod";
import { loadProject } from "../../config/project.js";
import { projectNamed, projectsOf } from "../../people/projects.js";
import { runnerSchema } from "../jobs/schema.js";
import { pageFields, pageSchema, sliceOf } from "../paging.js";
import { route, timeSchema } from "../route.js";

const projectSchema = z
  .object({ id: z.string(), name: z.string(), dir: z.string(), createdAt: timeSchema })
  .meta({ id: "Project" });

/** Leaves out a profile's commands, variables and servers, which are the operator's business. */
const profileSchema = z
  .object({
    name: z.string(),
    description: z.string(),
    runner: runnerSchema.optional(),
    model: z.string().optional(),
    readOnly: z.boolean().optional(),
  })
  .meta({ id: "Profile" });

const listProjects = route({
  name: "listProjects",
  method: "get",
  path: "/projects",
  summary: "List the projects that the operator registered, oldest first",
  query: z.object(pageFields),
  reply: pageSchema(projectSchema),
  async handle({ actor, query, read }) {
    const projects = await read((session) => projectsOf(session, actor.workspaceId));
    return sliceOf(
      projects.map((project) => projectSchema.parse(project)),
      query,
    );
  },
});

const getProject = route({
  name: "getProject",
  method: "get",
  path: "/projects/{id}",
  summary: "Get a project, with its profiles and its model",
  reply: projectSchema.extend({ model: z.string().nullable(), profiles: z.array(profileSchema) }),
  async handle({ host: { home, env }, actor, params, read }) {
    const project = await read((session) => projectNamed(session, actor.workspaceId, params.id));
    const { profiles, settings } = await loadProject({ dir: project.dir, home, env });
    return {
      ...projectSchema.parse(project),
      model: settings.model ?? null,
      profiles: [...profiles.values()].map((profile) => profileSchema.parse(profile)),
    };
  },
});

export const projectRoutes = [listProjects, getProject];
