import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { onTestFinished, vi } from "vitest";
import {
  type Job,
  type JobEvent,
  type JobStatus,
  type MusterOptions,
  openMuster,
  type Plan,
  type StartOptions,
} from "../../src/index.js";
import { freshProject, putFiles } from "./folders.js";
import { call, type Script, startModel } from "./model.js";

export const WAIT = "I will wait.";

/** A member or a task with a read-only assignment, unless `more` says otherwise. */
export const assign = (name: string, more = {}) => ({
  name,
  goal: `Do the ${name} part.`,
  roots: [],
  criteria: ["It is done."],
  ...more,
});
export const team = (...members: object[]) => call("team_create", { members });
export const subagent = (name: string, more = {}) => call("task", assign(name, more));
export const read = (path = "README.md") => call("read", { path });
export const times = (text: string | undefined, part: string) => (text ?? "").split(part).length - 1;
const profile = (name: string, fields: string) => `---\nname: ${name}\ndescription: For tests.\n${fields}\n---\n`;

/** Options that start a team with no lead. */
export const plan = (members: Plan["members"], more: Partial<Plan> = {}) => ({
  plan: { goal: "Reach the goal.", lead: false, members, ...more },
});

export function taskOf({ tasks }: JobStatus, name: string) {
  const task = tasks.find((each) => each.name === name);
  if (!task) throw new Error(`There is no task "${name}".`);
  return task;
}

export const verdictsOf = (status: JobStatus, name: string) =>
  taskOf(status, name).deliveries.map(({ verdict }) => verdict);

export const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

export async function eventsOf(job: Job) {
  const events: JobEvent[] = [];
  for await (const event of job.events({ follow: false })) events.push(event);
  return events;
}

interface Setting extends MusterOptions {
  files?: Record<string, string>;
  config?: object;
  profiles?: Record<string, string>;
  git?: boolean;
}

/** A fresh project with a scripted model, in which every call is approved unless `approve` says otherwise. */
export async function setUp(script: Script, { files, config, profiles = {}, git, ...given }: Setting = {}) {
  const project = freshProject({ "README.md": "# Sample\n", ...files }, { git });
  const { dir, home, env } = project;
  const model = await startModel(script);
  onTestFinished(model.close);
  const providers = { local: { api: "openai-chat", baseUrl: model.url } };
  const configure = (settings?: object) =>
    putFiles(home, { "config.yaml": JSON.stringify({ model: "local/scripted", providers, ...settings }) });
  configure(config);
  for (const [name, fields] of Object.entries(profiles))
    putFiles(home, { [join("agents", `${name}.md`)]: profile(name, fields) });

  const options: MusterOptions = { dir, home, env, approve: "all", ...given };
  async function open(more: MusterOptions = {}) {
    const muster = await openMuster({ ...options, ...more });
    onTestFinished(() => muster.close());
    return muster;
  }
  const muster = await open();
  const start = (more: StartOptions = {}) => muster.start({ goal: "Reach the goal.", ...more });
  const status = async () => (await muster.job()).status();

  return {
    ...project,
    ...{ model, muster, options, open, configure, start, status },
    run: async (more?: StartOptions) => (await start(more)).result(),
    /** A member's request, which must have been made. */
    request(member: string, index: number) {
      const request = model.of(member).at(index);
      if (!request) throw new Error(`"${member}" made no request ${index}.`);
      return request;
    },
    calls: (member: string) => model.of(member).length,
    /** Resolves once a member has made so many requests. */
    asked: (member: string, count = 1) => until(() => model.of(member).length >= count),
    /** Resolves once a member has ended so many runs. */
    rested: (member: string, count = 1) =>
      until(async () => (await status()).runs.filter((run) => run.member === member && run.endedAt).length >= count),
    /** A file's text, or `null`. */
    text: (path: string) => (existsSync(resolve(dir, path)) ? readFileSync(resolve(dir, path), "utf8") : null),
  };
}

export type World = Awaited<ReturnType<typeof setUp>>;
