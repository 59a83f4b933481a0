import { dirname, join } from "node:path";
import picomatch from "picomatch";
import { Findings } from "../../config/findings.js";
import { type InstructionFile, type Instructions, instructionsIn, type Reading } from "../../config/instructions.js";
import type { Project } from "../../config/project.js";
import type { Settings } from "../../config/settings.js";
import type { Skill } from "../../config/skills.js";
import { catalogSearch, listsOf } from "../../protocols/catalog.js";
import { windowOf } from "../../runners/model/catalog.js";
import { locate } from "../../tools/gate/files.js";
import type { JobTool } from "../../tools/job-tool.js";
import type { Access, Tool } from "../../tools/tool.js";
import { nameKey } from "../../types/name.js";
import {
  type InstructionText,
  joinInstructions,
  ownFile,
  type Screen,
  screenOf,
} from "../../workspace/instructions.js";
import { digestOf, projectRoots, relativeTo, type Scope } from "../../workspace/paths.js";
import { givenModel } from "../project.js";
import type { Run } from "./run.js";

// Which of the project's instructions and skills a member gets, and when.

/** What is installed there was written for the package's own developers. */
const INSTALLED = /(^|\/)(node_modules|site-packages|vendor|\.git)(\/|$)/;

/** Each folder is read once for a job, as those above its directory are. */
const foldersRead = new WeakMap<Project, Map<string, Instructions>>();

function screenFor({ project, env, started }: Run): Screen {
  const [own, live] = [started.member.policy, project.settings.permissions];
  return screenOf(project, { deny: [...own.deny, ...live.deny], ask: [...own.ask, ...live.ask] }, env);
}

export function firstInstructions(run: Run): InstructionText {
  return joinInstructions(run.project.instructions.files, screenFor(run));
}

/** The lists for a member with these coordination tools, and the search if they are cut. */
export function listsFor(run: Run, coordinating: JobTool[]): { profiles: string; skills: string; tools: Tool[] } {
  const { project, started, context } = run;
  const delegates = coordinating.some(({ name }) => name === "task" || name === "team_create");
  const catalog = { profiles: delegates ? [...project.profiles.values()] : [], skills: skillsFor(run) };
  const model = started.member.profile.model ?? givenModel(context) ?? project.settings.model;
  const { isCut, ...lists } = listsOf(catalog, windowFor(model, project.settings));
  return { ...lists, tools: isCut ? [catalogSearch(catalog)] : [] };
}

/** As the settings or the model's name tell it. Asking a server could change the lists from one run to the next. */
function windowFor(model = "", { providers }: Settings): number {
  const [provider = "", ...id] = model.split("/");
  return providers[provider]?.contextWindow ?? windowOf(id.join("/") || model);
}

/** Those that its profile names, and whose files the rules let it see. */
function skillsFor(run: Run): Skill[] {
  const named = run.started.member.profile.skills?.map(nameKey);
  const screen = screenFor(run);
  return run.project.skills.filter(
    (skill) => skill.forModel && (named?.includes(nameKey(skill.name)) ?? true) && !screen(...ownFile(skill.path)),
  );
}

/**
 * The instructions for the paths that a call has read or written. The result takes what the member has been shown so
 * far, since that is known only in the command that stores the call's result. `hasWhole`: the member has just seen all
 * of the file that the call names.
 */
export async function instructionsMet(
  run: Run,
  scope: Scope,
  access: Access[],
  hasWhole: boolean,
): Promise<((shown: string[]) => InstructionText) | null> {
  const { project, env } = run;
  const named = access.find((each) => each.kind === "read" || each.kind === "write");
  if (!named) return null;
  const { absolute, isFolder } = await locate(scope, named.path);
  const relative = relativeTo(projectRoots(scope)[0], absolute);
  if (relative === null || INSTALLED.test(relative.slice(project.subfolder.length))) return null;

  const path = join(project.root, relative);
  const findings = new Findings();
  const files = filesFor(path, isFolder, project, { ...project, env, findings });
  const { notices } = findings.lines();
  if (files.length + notices.length === 0) return null;
  const screen = screenOf(project, scope.policy, env);
  const seen = files.filter(({ real, imports }) => hasWhole && real === path && imports.size === 0);
  const justSeen = seen.map(({ text }) => digestOf(text));
  return (shown) => {
    const met = joinInstructions(files, screen, [...firstInstructions(run).shown, ...shown, ...justSeen]);
    return { text: met.text, shown: [...justSeen, ...met.shown], notices: [...notices, ...met.notices] };
  };
}

/** Those of the folders on the way to `path` that are not above the job's directory, and the rules that name it. */
function filesFor(path: string, isFolder: boolean, project: Project, reading: Reading): InstructionFile[] {
  const start = join(project.root, project.subfolder);
  const deeper: Instructions[] = [];
  for (let folder = isFolder ? path : dirname(path); relativeTo(folder, start) === null; folder = dirname(folder)) {
    deeper.unshift(readOnce(folder, project, reading));
  }
  const rules = [project.instructions, ...deeper].flatMap(({ byPath }) => byPath);
  const matching = rules.filter(({ folder, globs }) => isNamedBy(globs, relativeTo(folder, path) ?? "."));
  return [...deeper.flatMap(({ files }) => files), ...matching.map(({ file }) => file)];
}

function readOnce(folder: string, project: Project, reading: Reading): Instructions {
  const read = foldersRead.get(project) ?? new Map<string, Instructions>();
  const found = read.get(folder) ?? instructionsIn(folder, reading);
  foldersRead.set(project, read.set(folder, found));
  return found;
}

/** As in `.gitignore`, a glob with no slash matches at any depth, and one for a folder covers what is in it. */
function isNamedBy(globs: string[], relative: string): boolean {
  const matches = (glob: string): boolean => {
    const trimmed = glob.replace(/\/$/, "");
    const pattern = trimmed.includes("/") ? trimmed.replace(/^\.?\//, "") : `**/${trimmed}`;
    return pattern !== "" && picomatch.isMatch(relative, [pattern, `${pattern}/**`], { dot: true });
  };
  const last = globs.findLast((glob) => matches(glob.replace(/^!/, "")));
  return relative !== "." && last !== undefined && !last.startsWith("!");
}
