import { existsSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import type { Environment } from "../types/json.js";
import type { Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { type Command, loadCommands } from "./commands.js";
import { DEFAULT_LIMITS } from "./defaults.js";
import { isFolder } from "./files.js";
import { Findings } from "./findings.js";
import { type Instructions, loadInstructions } from "./instructions.js";
import type { Loading, Location } from "./loading.js";
import { loadMcpServers, type ProjectServer } from "./mcp-servers.js";
import { loadProfiles } from "./profiles.js";
import { foldersDownTo } from "./project-root.js";
import { projectSettings, settingsFiles } from "./project-settings.js";
import type { Settings } from "./settings.js";
import { loadSkills, type Skill } from "./skills.js";
import {
  describeRequest,
  forgetTrust,
  type Grant,
  grantFor,
  printable,
  realOrResolved,
  recordTrust,
  type TrustRequest,
} from "./trust.js";

export interface ProjectOptions {
  dir: string;
  home: string;
  env: Environment;
  /** Answers for this load alone. Unset: what `muster trust` recorded. */
  trust?: boolean;
}

export interface Project {
  /** Where the job starts. */
  dir: string;
  /** The real path of the project's root, and the way from there to `dir`, which is empty at the root. */
  root: string;
  subfolder: string;
  home: string;
  settings: Settings;
  /** By `nameKey`. */
  profiles: Map<string, Profile>;
  /** The profile that acceptance reviews with, if a trusted file has one. */
  reviewer?: Profile;
  skills: Skill[];
  /** What a person can call as `/name`, by `nameKey`. */
  commands: Map<string, Command>;
  instructions: Instructions;
  mcpServers: Record<string, ProjectServer>;
  notices: string[];
  /** What the files hold that Muster has no use for. */
  unused: string[];
  /** What was left out because nobody has answered for it yet; `gates` if hooks or checks are among it. */
  untrusted: { parts: string[]; gates: boolean } | null;
}

/** Reads everything that the user and the project have set. Parts that lack trust are left out with a notice. */
export async function loadProject(options: ProjectOptions): Promise<Project> {
  const grant = grantFor(realOrResolved(options.dir), options.home, options.trust);
  const refused: TrustRequest[] = [];
  const project = await readProject(options, (request) => {
    const granted = grant(request);
    if (!granted) refused.push(request);
    return granted;
  });
  if (refused.length === 0) return project;

  const names = [...new Set(refused.map(({ file, key }) => printable(`${key} in ${file}`)))].join(", ");
  const untrusted = { parts: refused.map(describeRequest), gates: refused.some((request) => request.gate) };
  return {
    ...project,
    notices: [...project.notices, `Not trusted, so left out: ${names}. To use them, run: muster trust`],
    untrusted: options.trust === undefined ? untrusted : null,
  };
}

/** `grant` is asked about each part that could start a process or loosen a rule. */
async function readProject(options: ProjectOptions, grant: Grant): Promise<Project> {
  const { dir, home } = options;
  if (!isFolder(dir)) throw new Refusal("no_directory", `${dir} is not a directory. Check the path.`);
  const location = locationOf(options, grant);
  const { root, folders, findings } = location;
  for (const path of [join(home, "config.yml"), ...folders.map((folder) => join(folder, "muster.yml"))]) {
    if (existsSync(path)) findings.notice(`${path} is not read. Rename it to end in .yaml.`);
  }
  const loading: Loading = { ...location, settings: await projectSettings(location) };
  const mcpServers = loadMcpServers(loading);
  const profiles = loadProfiles(loading);
  const skills = loadSkills(loading);
  return {
    ...{ dir, root, subfolder: relative(root, location.dir), home, settings: loading.settings },
    ...{ mcpServers, ...profiles, skills },
    commands: loadCommands(loading, skills),
    instructions: loadInstructions(loading),
    ...findings.lines(),
    untrusted: null,
  };
}

function locationOf({ dir, home, env }: ProjectOptions, grant: Grant): Location {
  const real = realOrResolved(dir);
  const folders = foldersDownTo(real);
  return { dir: real, root: folders[0] ?? real, folders, home, env, grant, findings: new Findings() };
}

type LiveRules = Pick<Settings, "permissions" | "sandbox">;

const lastRules = new Map<string, { files: string[]; stamp: string; rules: LiveRules }>();

/** The rules as the files have them now. Every tool call asks, so they are worked out only after a file has changed. */
export async function loadRules({ dir, home, env, trust }: ProjectOptions): Promise<LiveRules> {
  const key = JSON.stringify([dir, home, trust, env.HOME, env.CLAUDE_CONFIG_DIR]);
  const last = lastRules.get(key);
  if (last && last.stamp === stampOf(last.files)) return last.rules;

  const location = locationOf({ dir, home, env }, grantFor(realOrResolved(dir), home, trust));
  const files = settingsFiles(location);
  const stamp = stampOf(files);
  const { permissions, sandbox } = await projectSettings(location);
  const rules = { permissions, sandbox };
  if (stamp) lastRules.set(key, { files, stamp, rules });
  return rules;
}

/** Holds the contents, because a file system's clock is coarse. `null` for a file that loading may have to refuse. */
function stampOf(files: string[]): string | null {
  try {
    const stamps = files.map((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) return "absent";
      const isPlain = stats.isFile() && stats.size <= DEFAULT_LIMITS.fileBytes;
      return isPlain ? `${stats.ctimeMs} ${stats.size} ${readFileSync(path, "latin1")}` : null;
    });
    return stamps.includes(null) ? null : stamps.join("\n");
  } catch {
    return null;
  }
}

/** Trusts what the project's files ask for, exactly as it reads now. Returns a line for each part. */
export async function trustProject(
  options: Omit<ProjectOptions, "trust">,
  /** Limits it to these parts, beside those that are trusted already. */
  only?: Grant,
): Promise<string[]> {
  const requests: TrustRequest[] = [];
  const isOnRecord = grantFor(options.dir, options.home, undefined);
  await readProject(options, (request) => {
    const isGranted = !only || only(request) || isOnRecord(request);
    if (isGranted) requests.push(request);
    return isGranted;
  });
  await recordTrust(realOrResolved(options.dir), options.home, requests);
  return requests.map(describeRequest);
}

/** Forgets the project's trust. It works even while the project's files are broken. */
export async function revokeTrust(options: Omit<ProjectOptions, "trust">): Promise<void> {
  await forgetTrust(realOrResolved(options.dir), options.home);
}
