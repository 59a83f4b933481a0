import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { ForgeSettings, Settings } from "../config/settings.js";
import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
import { MASK } from "../types/text.js";
import { tryGit } from "../workspace/git/git.js";
import type { Remote } from "../workspace/git/remote.js";
import { findCheckout } from "../workspace/git/repository.js";
import type { Forge } from "./api/forge.js";
import { giteaForge } from "./api/gitea.js";
import { githubForge } from "./api/github.js";

const ORIGIN = "origin";
const GITHUB = "github.com";
const POLL_SECONDS = 30;

/** A checkout's `origin`, and the forge behind it. */
export interface Origin {
  forge: Forge;
  remote: Remote;
  /** `owner/repo` */
  path: string;
  /** Every host by which the forge is known. */
  hosts: string[];
  tokenSource: string;
  pollMs: number;
  bots: string[];
  /** Hides the token. */
  mask(text: string): string;
}

interface Address {
  /** With its port, if it has one. */
  host: string;
  owner: string;
  repo: string;
  /** Set if git reaches it over HTTP. */
  site?: string;
}

/** `null` for a path on this machine, or anything else that names no repository on a forge. */
export function parseRemote(given: string): Address | null {
  const scp = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)(.+)$/.exec(given);
  const url = URL.parse(scp ? `ssh://${scp[1]}/${scp[2]}` : given);
  const [repo, owner] = url?.pathname.split("/").filter(Boolean).reverse() ?? [];
  if (!url?.host || !owner || !repo) return null;
  const site = /^https?:$/.test(url.protocol) ? url.origin : undefined;
  return { host: url.host.toLowerCase(), owner, repo: repo.replace(/\.git$/, ""), site };
}

export async function findOrigin(
  dir: string,
  { env, settings, closed }: { env: Environment; settings: Settings; closed: AbortSignal },
): Promise<Origin> {
  const checkout = await findCheckout(dir, env);
  if (!checkout) throw new Refusal("not_a_repository", `A pull request needs a git repository, and ${dir} is in none.`);
  const { code, stdout } = await tryGit(checkout.git, ["remote", "get-url", ORIGIN]);
  const address = parseRemote(stdout.toString().trim());
  if (!address) {
    const what = code === 0 ? `The remote "origin" of ${dir} is not on a forge` : `${dir} has no remote "origin"`;
    const advice = `git remote ${code === 0 ? "set-url" : "add"} origin https://HOST/OWNER/REPO.git`;
    throw new Refusal("no_remote", `${what}, so there is nowhere to open a pull request. Run: ${advice}`);
  }

  const { host, owner, repo, site } = address;
  const {
    api,
    baseUrl = defaultUrl(api, address),
    tokenEnv,
    pollSeconds = POLL_SECONDS,
    bots = [],
  } = settingsOf(host, settings);
  const { token, tokenSource } = await tokenOf(host, tokenEnv, env);
  const access = { baseUrl: baseUrl.replace(/\/+$/, ""), owner, repo, token, tokenSource, env, signal: closed };
  const login = Buffer.from(`x-access-token:${token}`).toString("base64");
  return {
    forge: (api === "github" ? githubForge : giteaForge)(access),
    remote: { checkout, name: ORIGIN, variables: site ? signIn(site, login) : undefined },
    path: `${owner}/${repo}`,
    hosts: [host, new URL(baseUrl).host],
    tokenSource,
    pollMs: pollSeconds * 1000,
    bots,
    mask: (text) => text.replaceAll(token, MASK).replaceAll(login, MASK),
  };
}

function settingsOf(host: string, { forges }: Settings): ForgeSettings {
  const named = Object.entries(forges).find(([name]) => name.toLowerCase() === host)?.[1];
  if (named) return named;
  if (host === GITHUB) return { api: "github" };
  const example = `forges: { "${host}": { api: gitea, tokenEnv: GITEA_TOKEN } }`;
  throw new Refusal("unknown_forge", `Muster does not know the forge at ${host}. Name it in config.yaml: ${example}`);
}

function defaultUrl(api: ForgeSettings["api"], { host, site }: Address): string {
  if (host === GITHUB) return "https://api.github.com";
  const root = site ?? `https://${host.replace(/:\d+$/, "")}`;
  return api === "github" ? `${root}/api/v3` : root;
}

async function tokenOf(
  host: string,
  variable: string | undefined,
  env: Environment,
): Promise<{ token: string; tokenSource: string }> {
  // GitHub's own variables are for github.com, and must never go to another host.
  const names = variable ? [variable] : host === GITHUB ? ["GH_TOKEN", "GITHUB_TOKEN"] : [];
  const name = names.find((each) => env[each]?.trim());
  if (name) return { token: env[name]?.trim() ?? "", tokenSource: name };
  if (variable) throw new Refusal("no_token", `${variable} is not set. Export it, with a token for ${host}.`);
  if (host !== GITHUB) throw new Refusal("no_token", `forges.${host} has no tokenEnv. Add one in config.yaml.`);

  const asked = promisify(execFile)("gh", ["auth", "token", "--hostname", GITHUB], { env, timeout: 20_000 });
  const token = await asked.then(({ stdout }) => stdout.trim()).catch(() => "");
  if (token) return { token, tokenSource: "gh auth token" };
  throw new Refusal("no_token", "There is no token for GitHub. Export GH_TOKEN or GITHUB_TOKEN, or run: gh auth login");
}

/** Gives git the token through its environment, for one site, so that it is in no URL, file or command line. */
function signIn(site: string, login: string): Environment {
  const settings = [
    // An empty value drops those that the person's own settings give.
    [`http.${site}/.extraHeader`, ""],
    [`http.${site}/.extraHeader`, `Authorization: Basic ${login}`],
    [`credential.${site}.helper`, ""],
    ["http.followRedirects", "false"],
  ];
  const numbered = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, key],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  return { ...Object.fromEntries(numbered), GIT_CONFIG_COUNT: String(settings.length) };
}
