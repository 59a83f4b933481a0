import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../types/json.js";
import type { Rules, SandboxMode } from "../types/policy.js";
import type { McpServer, Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { describeWish, type Grant, grantFor, printable, type Wish } from "./consent.js";
import { foldersDownTo, isFolder } from "./folders.js";
import { loadInstructions } from "./instructions.js";
import type { Loading } from "./loading.js";
import { loadMcpServers } from "./mcp-servers.js";
import { loadProfiles } from "./profiles.js";
import { projectSettings } from "./project-settings.js";
import type { Settings } from "./settings.js";
import { loadSkills, type Skill } from "./skills.js";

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
  const refused: Wish[] = [];
  const project = await readProject(options, (wish) => {
    const granted = grant(wish);
    if (!granted) refused.push(wish);
    return granted;
  });
  if (refused.length === 0) return project;

  const names = [...new Set(refused.map(({ file, key }) => printable(`${key} in ${file}`)))].join(", ");
  const untrusted = { parts: refused.map(describeWish), gates: refused.some((wish) => wish.gate) };
  return {
    ...project,
    notices: [...project.notices, `Not trusted, so left out: ${names}. To use them, run: muster trust`],
    untrusted: options.trust === undefined ? untrusted : null,
  };
}

/** The rules as the settings files have them now. Unchanged files are not parsed again. */
export async function loadRules(options: ProjectOptions): Promise<{ permissions: Rules; sandbox: SandboxMode }> {
  const { dir, home, env, trust } = options;
  const { permissions, sandbox } = await projectSettings(dir, home, env, grantFor(dir, home, trust));
  return { permissions, sandbox };
}

/** `grant` is asked about each part that could start a process or loosen a rule. */
export async function readProject({ dir, home, env }: ProjectOptions, grant: Grant): Promise<Project> {
  if (!isFolder(dir)) throw new Refusal("no_directory", `${dir} is not a directory. Check the path.`);
  const real = realpathSync(dir);
  const folders = foldersDownTo(real);
  const settings = await projectSettings(dir, home, env, grant);
  const loading: Loading = { dir: real, home, env, folders, settings, grant, notices: strayFiles(folders, home) };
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
function strayFiles(folders: string[], home: string): Set<string> {
  const misnamed = [join(home, "config.yml"), ...folders.slice(-1).map((dir) => join(dir, "muster.yml"))];
  const above = folders.slice(0, -1).map((folder) => join(folder, "muster.yaml"));
  return new Set([
    ...misnamed.filter(existsSync).map((path) => `${path} is not read. Rename it to end in .yaml.`),
    ...above.filter(existsSync).map((path) => `${path} does not apply in a folder below it. Run from its folder.`),
  ]);
}
