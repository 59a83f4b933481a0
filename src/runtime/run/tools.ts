import { join } from "node:path";
import { z } from "zod";
import type { CustomTool } from "../../api.js";
import type { Project } from "../../config/project.js";
import { isInProject } from "../../config/project-root.js";
import { notice } from "../../kernel/commands/messages.js";
import { jobDirs } from "../../kernel/queries/jobs.js";
import { isOutsider } from "../../kernel/rules/placement.js";
import { originOf } from "../../people/job-access.js";
import { proxyFor } from "../../runners/model/http.js";
import { fetchTool } from "../../tools/fetch/tool.js";
import { connectMcp } from "../../tools/mcp/client.js";
import { memoryTools } from "../../tools/memory-tools.js";
import { MAX_BYTES } from "../../tools/output.js";
import { offers } from "../../tools/policy.js";
import { defineTool, type Tool, untilAborted } from "../../tools/tool.js";
import { workspaceTools } from "../../tools/workspace-tools.js";
import type { JsonObject } from "../../types/json.js";
import { nameKey } from "../../types/name.js";
import type { McpServer, Profile } from "../../types/profile.js";
import { head } from "../../types/text.js";
import { type Memory, mergeMemory, openMemory } from "../../workspace/memory.js";
import { digestOf, projectFolder } from "../../workspace/paths.js";
import type { Run } from "./run.js";

/** The tools that a member has besides those of its protocol. */
interface MemberTools {
  tools: Tool[];
  /** What the team's memory holds. */
  memoryIndex: string;
  close(): Promise<void>;
}

export async function openTools(run: Run): Promise<MemberTools> {
  const { context, project, env, processes, signal } = run;
  const { member, task } = run.started;
  const { role, profile, policy } = member;
  // A teammate's next task may write even if this one does not, and its tools stay the same throughout.
  const mayWrite = policy.roots.length > 0 && (role === "teammate" || task?.writes !== false);
  const builtIn = workspaceTools.filter(({ name }) => mayWrite || (name !== "write" && name !== "edit"));
  // A library's caller may have a tool of that name.
  if (!context.options.tools?.fetch) builtIn.push(fetchTool({ proxyFor: (url) => proxyFor(url, context.env) }));
  const memory = role === "lead" || role === "teammate" ? await memoryOf(run) : null;
  const servers = role === "reviewer" ? {} : serversOf(profile, project);
  const mcp = await connectMcp({ servers, dir: run.workspace.dir, env, processes, signal });
  for (const text of mcp.notices) await run.act(async (tx) => notice(tx, text));

  const tools = [
    // An outside agent brings its own.
    ...(isOutsider(profile) ? [] : builtIn),
    ...(memory ? memoryTools(memory, member.name) : []),
    ...(role === "reviewer" ? [] : Object.entries(context.options.tools ?? {}).map(customTool)),
    ...mcp.tools,
  ].filter(({ name }) => offers(policy, name));
  const showsIndex = memory && member.turn.briefed === null && offers(policy, "memory_read");
  return { tools, memoryIndex: showsIndex ? await memory.index() : "", close: mcp.close };
}

/** The loaded projects whose subfolders' notes have been brought to the root. */
const merged = new WeakSet<Project>();

async function memoryOf({ context: { home, kernel }, project, started: { job, member } }: Run): Promise<Memory> {
  const folder = join(projectFolder(home, project.root), "memory");
  if (!merged.has(project)) {
    // Version 0.1.0 kept a memory for each directory that a job started in.
    const dirs = (await kernel.store.read(jobDirs)).filter((dir) => dir !== project.root);
    for (const dir of dirs.filter((each) => isInProject(each, project.root))) {
      mergeMemory(join(projectFolder(home, dir), "memory"), folder);
    }
    merged.add(project);
  }
  const person = (await kernel.store.read((session) => originOf(session, job.id)))?.originatorId ?? "";
  return openMemory({
    team: join(folder, "team"),
    own: join(folder, "own", digestOf(`${person}\n${nameKey(member.profile.name)}`)),
  });
}

function serversOf({ mcpServers }: Profile, project: Project): Record<string, McpServer> {
  if (!mcpServers) return project.mcpServers;
  const found = Object.entries(mcpServers).map(([name, server]) => [name, server ?? project.mcpServers[name]] as const);
  return Object.fromEntries(found.flatMap(([name, server]) => (server ? [[name, server]] : [])));
}

function customTool([name, tool]: [string, CustomTool]): Tool {
  const { description, inputSchema, effect } = tool;
  const isZod = typeof inputSchema.safeParse === "function";
  return defineTool({
    name,
    description,
    effect,
    origin: "foreign",
    schema: isZod ? (inputSchema as z.ZodType) : z.fromJSONSchema(inputSchema as never, { registry: z.registry() }),
    ...(!isZod && { inputSchema: inputSchema as JsonObject }),
    access: () => [{ kind: "tool", name, asks: effect !== "read" }],
    async run(args, { signal, scope }) {
      const value = await untilAborted(tool.execute(args, { signal, dir: scope.dir }), signal);
      return head(typeof value === "string" ? value : (JSON.stringify(value) ?? "Done."), MAX_BYTES);
    },
  });
}
