import { BUILT_IN_PROFILES, defaultSettings } from "../../../src/config/defaults.js";
import type { Project, ProjectOptions } from "../../../src/config/project.js";
import type { Settings } from "../../../src/config/settings.js";
import type { Profile } from "../../../src/types/profile.js";
import { LEASE_MS, world } from "../world.js";

// What would be read from the user's and the project's files.

const DEFAULTS = { ...defaultSettings({}), reviewPaths: ["auth/**"], leaseSeconds: LEASE_MS / 1000 };

/** It narrows one thing, and tries to widen another. */
const CAREFUL: Profile = {
  name: "careful",
  description: "",
  instructions: "",
  permissions: { allow: ["Bash(deploy *)"], ask: [], deny: ["Edit(**/b)"] },
};

/** It soon reaches its limit, and then its task escalates if the job has a contender for that. */
const BRIEF: Profile = { name: "brief", description: "", instructions: "", maxSteps: 2 };

export async function loadUserSettings(): Promise<Settings> {
  const hooks = world.weather.hooks ? ["hook"] : [];
  const { maxResumes } = world.weather;
  return {
    ...DEFAULTS,
    maxResumes,
    permissions: world.rules,
    hooks: { TaskCompleted: hooks, TeammateIdle: hooks, Notification: [] },
  };
}

export const loadRules = async () => ({ permissions: world.rules, sandbox: DEFAULTS.sandbox });

export async function loadProject({ dir, home }: ProjectOptions): Promise<Project> {
  const profiles = new Map([...BUILT_IN_PROFILES, CAREFUL, BRIEF].map((profile) => [profile.name, profile]));
  const settings = await loadUserSettings();
  const files = { skills: [], commands: new Map(), instructions: { files: [], byPath: [] }, mcpServers: {} };
  return {
    dir,
    root: dir,
    subfolder: "",
    home,
    settings,
    profiles,
    ...files,
    notices: [],
    unused: [],
    untrusted: null,
  };
}
