import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../types/json.js";
import type { McpServer, Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { DEFAULT_LIMITS } from "./defaults.js";
import { foldersDownTo, isFolder } from "./files.js";
import { loadInstructions } from "./instructions.js";
import type { Loading } from "./loading.js";
import { loadMcpServers } from "./mcp-servers.js";
import { loadProfiles } from "./profiles.js";
import { projectSettings } from "./project-settings.js";
import type { Settings } from "./settings.js";
import { loadSkills, type Skill } from "./skills.js";
import {
  describeRequest,
  type Grant,
  grantFor,
  printable,
  recordPath,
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
  dir: string;
  home: string;
  settings: Settings;
  /** By `nameKey`. */
  profiles: Map<string, Profile>;
  skills: Skill[];
  instructions: string;
  mcpServers: Record<string, McpServer>;
  notices: string[];
  /** What was left out because nobody has answered for it yet; `gates` if hooks or checks are among it. */
  untrusted: { parts: string[]; gates: boolean } | null;
}

/** Reads everything that the user and the project have set. Parts that lack trust are left out with a notice. */
export async function loadProject(options: ProjectOptions): Promise<Project> {
  const grant = grantFor(options.dir, options.home, options.trust);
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
async function readProject({ dir, home, env }: ProjectOptions, grant: Grant): Promise<Project> {
  if (!isFolder(dir)) throw new Refusal("no_directory", `${dir} is not a directory. Check the path.`);
  const real = realpathSync(dir);
  const folders = foldersDownTo(real);
  const settings = await projectSettings(dir, home, env, grant);
  const loading: Loading = { dir: real, home, env, folders, settings, grant, notices: unreadFiles(folders, home) };
  return {
    dir,
    home,
    settings,
    mcpServers: loadMcpServers(loading),
    profiles: loadProfiles(loading),
    skills: loadSkills(loading),
    instructions: loadInstructions(loading),
    notices: [...loading.notices].flatMap((notice) => notice.split("\n")).map(printable),
    untrusted: null,
  };
}

/** Settings that someone expects to apply, in a file that is not read. */
function unreadFiles(folders: string[], home: string): Set<string> {
  const misnamed = [join(home, "config.yml"), ...folders.slice(-1).map((dir) => join(dir, "muster.yml"))];
  const above = folders.slice(0, -1).map((folder) => join(folder, "muster.yaml"));
  return new Set([
    ...misnamed.filter(existsSync).map((path) => `${path} is not read. Rename it to end in .yaml.`),
    ...above.filter(existsSync).map((path) => `${path} does not apply in a folder below it. Run from its folder.`),
  ]);
}

type LiveRules = Pick<Settings, "permissions" | "sandbox">;

const lastRules = new Map<string, { files: string[]; stamp: string; rules: LiveRules }>();

/** The rules as the files have them now. Every tool call asks, so they are worked out only after a file has changed. */
export async function loadRules({ dir, home, env, trust }: ProjectOptions): Promise<LiveRules> {
  const key = JSON.stringify([dir, home, trust]);
  const last = lastRules.get(key);
  if (last && last.stamp === stampOf(last.files)) return last.rules;

  const files = [join(home, "config.yaml"), join(dir, "muster.yaml"), recordPath(dir, home)];
  const stamp = stampOf(files);
  const { permissions, sandbox } = await projectSettings(dir, home, env, grantFor(dir, home, trust));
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
export async function trustProject(options: Omit<ProjectOptions, "trust">): Promise<string[]> {
  const requests: TrustRequest[] = [];
  await readProject(options, (request) => {
    requests.push(request);
    return true;
  });
  await recordTrust(options.dir, options.home, requests);
  return requests.map(describeRequest);
}

/** Forgets the project's trust. It works even while the project's files are broken. */
export async function revokeTrust(options: Omit<ProjectOptions, "trust">): Promise<void> {
  await rm(recordPath(options.dir, options.home), { force: true });
}
