import { relative } from "node:path";
import { nameKey } from "../types/name.js";
import type { Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { readCodexProfile } from "./codex-profile.js";
import { BUILT_IN_PROFILES, REVIEWER_PROFILE } from "./defaults.js";
import {
  type Convention,
  grantForFile,
  type IsGranted,
  type Loading,
  MARKDOWN_FILES,
  readEach,
  type Source,
  sourcesOf,
} from "./loading.js";
import { type ProfileFile, readMarkdownProfile } from "./markdown-profile.js";
import { CLAUDE_ALIASES, isUsable } from "./providers.js";
import { rulesFromRoot, userRulesIn } from "./rebase.js";

const TOML = { name: /\.toml$/i, depth: 8 };

/**
 * The profiles by `nameKey`. The project's beat the user's, and Muster's own beat other tools' beside them. After the
 * built-in ones the nearest come first, since a list may be cut.
 */
export function loadProfiles(loading: Loading): { profiles: Map<string, Profile>; reviewer?: Profile } {
  const { findings } = loading;
  const profiles = new Map(BUILT_IN_PROFILES.map((profile) => [nameKey(profile.name), { ...profile }]));
  const chosen = new Map<string, string>();
  let reviewer: Profile | undefined;
  for (const source of sourcesOf(loading, "agents", [".codex", ".claude", ".muster"]).reverse()) {
    const { convention } = source;
    const paths = new Map<string, string>();
    readEach(loading, source, convention === ".codex" ? TOML : MARKDOWN_FILES, (text, path) => {
      const file =
        convention === ".codex"
          ? readCodexProfile(text, path, findings)
          : readMarkdownProfile(text, path, convention === ".muster", findings);
      const key = nameKey(file.profile.name);
      if (paths.has(key)) {
        throw new Refusal("bad_profile", `${file.locate(["name"])}: ${paths.get(key)} has the same name. Rename one.`);
      }
      paths.set(key, path);

      const isGranted = grantForFile(loading, source.owner, path);
      const [model, permissions] = [modelOf(file, convention, loading), rulesOf(file.profile, source, loading)];
      const profile = withoutUnset(grantedParts({ ...file.profile, model, permissions }, isGranted));
      // Its instructions could tell a reviewer to accept anything.
      if (key === REVIEWER_PROFILE && isGranted("the profile for reviews", file.profile)) reviewer ??= profile;
      if (chosen.has(key)) {
        findings.unused(
          `The profile "${profile.name}" is taken from ${chosen.get(key)}, not from others of that name`,
          path,
        );
        return;
      }
      chosen.set(key, path);
      profiles.set(key, profile);
    });
  }
  return { profiles, reviewer };
}

/** A profile's paths start where those of the settings beside it do. */
function rulesOf({ permissions }: Profile, { owner }: Source, { root, dir }: Loading): Profile["permissions"] {
  if (!permissions) return undefined;
  return owner ? rulesFromRoot(permissions, relative(root, owner)) : userRulesIn(permissions, relative(root, dir));
}

/** The rest of a profile is a ceiling, which cannot give more than the parent has. */
function grantedParts(profile: Profile, isGranted: IsGranted): Profile {
  const { runner, command, env, mcpServers } = profile;
  const mayStart = !(isOutside(profile) || command || env) || isGranted("runner", { runner, command, env });
  const servers = Object.entries(mcpServers ?? {}).filter(
    ([name, each]) => !each || isGranted(`mcpServers.${name}`, each),
  );
  return {
    ...profile,
    mcpServers: mcpServers && Object.fromEntries(servers),
    ...(profile.escalate?.length && !isGranted("escalate", profile.escalate) && { escalate: undefined }),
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
  loading.findings.notice(
    `No provider with a key serves "${typed}", so profiles that name it use their parent's model.`,
  );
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
