import { nameKey } from "../types/name.js";
import type { Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { readCodexProfile } from "./codex-profile.js";
import { BUILT_IN_PROFILES } from "./defaults.js";
import { type Convention, grantForFile, type Loading, readEach, sourcesOf } from "./loading.js";
import { type ProfileFile, readMarkdownProfile } from "./markdown-profile.js";
import { CLAUDE_ALIASES, isUsable } from "./providers.js";

const MARKDOWN = { name: /^(?!readme\.md$).*\.md$/i, depth: 8 };
const TOML = { name: /\.toml$/i, depth: 8 };

/** By `nameKey`. The project's beat the user's, and Muster's own beat other tools' beside them. */
export function loadProfiles(loading: Loading): Map<string, Profile> {
  const profiles = new Map(BUILT_IN_PROFILES.map((profile) => [nameKey(profile.name), { ...profile }]));
  for (const source of sourcesOf(loading, "agents", [".codex", ".claude", ".muster"])) {
    const { convention } = source;
    const paths = new Map<string, string>();
    readEach(loading, source, convention === ".codex" ? TOML : MARKDOWN, (text, path) => {
      const file =
        convention === ".codex"
          ? readCodexProfile(text, path)
          : readMarkdownProfile(text, path, convention === ".muster");
      const key = nameKey(file.profile.name);
      if (paths.has(key)) {
        throw new Refusal("bad_profile", `${file.locate(["name"])}: ${paths.get(key)} has the same name. Rename one.`);
      }
      paths.set(key, path);

      const profile = { ...file.profile, model: modelOf(file, convention, loading) };
      profiles.set(key, withoutUnset(grantedParts(profile, grantForFile(loading.dir, path, source.grant))));
      for (const notice of file.notices) loading.notices.add(notice);
    });
  }
  return profiles;
}

/** The rest of a profile is a ceiling, which cannot give more than the parent has. */
function grantedParts(profile: Profile, isGranted: (key: string, value: unknown) => boolean): Profile {
  const { runner, command, env, mcpServers } = profile;
  const mayStart = !(isOutside(profile) || command || env) || isGranted("runner", { runner, command, env });
  const servers = Object.entries(mcpServers ?? {}).filter(
    ([name, each]) => !each || isGranted(`mcpServers.${name}`, each),
  );
  return {
    ...profile,
    mcpServers: mcpServers && Object.fromEntries(servers),
    ...(!mayStart && { runner: undefined, command: undefined, env: undefined }),
    // An outside agent's name for a model means nothing to another runner.
    ...(!mayStart && isOutside(profile) && { model: undefined }),
  };
}

function modelOf({ profile, locate }: ProfileFile, convention: Convention, loading: Loading): string | undefined {
  const typed = profile.model?.trim();
  if (!typed || typed.toLowerCase() === "inherit") return undefined;
  if (isOutside(profile)) return typed;

  const { providers } = loading.settings;
  const own = convention === ".muster";
  if (typed.includes("/") && (own || Object.hasOwn(providers, typed.split("/")[0] ?? ""))) return typed;

  // Claude Code marks the long-context variant as `sonnet[1m]`.
  const bare = typed.replace(/\[\w+\]$/, "");
  const id = new Map(Object.entries(CLAUDE_ALIASES)).get(bare.toLowerCase()) ?? bare;
  const provider = id.startsWith("claude-") ? "anthropic" : convention === ".codex" ? "openai" : undefined;
  if (provider && isUsable(providers[provider], loading.env)) return `${provider}/${id}`;
  if (own && !provider) {
    const advice = `Write provider/id, such as "ollama/${typed}", or inherit.`;
    throw new Refusal("bad_profile", `${locate(["model"])}: the model "${typed}" names no provider. ${advice}`);
  }
  loading.notices.add(`No provider with a key serves "${typed}", so profiles that name it use their parent's model.`);
  return undefined;
}

function isOutside({ runner }: Profile): boolean {
  return runner !== undefined && runner !== "model";
}

/** An explicit `undefined` would hide the parent's value when a profile is spread over it. */
function withoutUnset({ name, description, instructions, ...rest }: Profile): Profile {
  const set = Object.entries(rest).filter(([, value]) => value !== undefined);
  return { name, description, instructions, ...Object.fromEntries(set) };
}
