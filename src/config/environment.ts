import type { Environment } from "../types/json.js";
import type { Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { literally, MASK } from "../types/text.js";
import {
  isDistinctive,
  isModelKey,
  isMusterSecret,
  isOrdinary,
  isServiceToken,
  looksSecret,
  passwordsIn,
} from "./secret-patterns.js";
import type { ProviderSettings, Settings } from "./settings.js";

/** Fills in `${VAR}` and `${VAR:-default}`. An unset variable with no default is refused by name. */
export function expandVariables(text: string, env: Environment): string {
  return text.replace(/\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
    const found = Object.hasOwn(env, name) ? env[name] : undefined;
    const value = fallback === undefined ? found : found || fallback;
    if (value !== undefined) return value;
    throw new Refusal("unset_variable", `${name} is not set. Export it, or give a default: \${${name}:-value}.`);
  });
}

const CREDENTIAL = /auth|key|token|secret|password|cookie/i;
/** A line of a secret that has several is hidden by itself from this length on, since tools number and cut lines. */
const SHORTEST_LINE = 20;

/** What a variable opens. */
type Owner = "model" | "muster" | "service";

/** The environment for commands that agents write: no model keys, and no tokens for Muster, a forge or a cloud. */
export function commandEnvironment(env: Environment, settings: Settings): Environment {
  return keeping(env, settings, () => false);
}

/** The environment for a person's own checks, hooks and servers, which keep the tokens for forges and clouds. */
export function personEnvironment(env: Environment, settings: Settings): Environment {
  return keeping(env, settings, (_, owner) => owner === "service");
}

/** The model keys of each agent that has a provider of its own. Any other agent may need any of them. */
const LOGINS: Partial<Record<NonNullable<Profile["runner"]>, RegExp>> = {
  claude: /^(ANTHROPIC|CLAUDE_CODE)_/,
  codex: /^(OPENAI|AZURE_OPENAI|CODEX)_/,
  gemini: /^(GEMINI|GOOGLE)_/,
};

/** Where a switch makes an agent use a cloud's models, the cloud's credentials are its login. */
const CLOUD_LOGINS: [runner: Profile["runner"], flag: string, names: RegExp][] = [
  ["claude", "CLAUDE_CODE_USE_BEDROCK", /^AWS_/],
  ["claude", "CLAUDE_CODE_USE_VERTEX", /^GOOGLE_APPLICATION_CREDENTIALS$/],
  ["claude", "CLAUDE_CODE_USE_FOUNDRY", /^AZURE_/],
  ["gemini", "GOOGLE_GENAI_USE_VERTEXAI", /^GOOGLE_APPLICATION_CREDENTIALS$/],
];

/** The environment for an outside agent: that of an agent's commands, with its login and what its profile names. */
export function outsideAgentEnvironment(env: Environment, settings: Settings, profile: Profile): Environment {
  const { runner = "model", env: own = {} } = profile;
  const named = Object.values(own).flatMap(variablesIn);
  const isOn = (flag: string): boolean => /^(1|true|yes|on)$/i.test(own[flag] ?? env[flag] ?? "");
  const clouds = CLOUD_LOGINS.filter(([agent, flag]) => agent === runner && isOn(flag));
  return keeping(env, settings, (name, owner) => {
    if (owner === "muster") return false;
    if (named.includes(name) || clouds.some(([, , names]) => names.test(name))) return true;
    return owner === "model" && (LOGINS[runner]?.test(name) ?? true);
  });
}

/** Hides the value of every variable that looks like a secret, in text on its way to a model, the store or a screen. */
export function redactor(env: Environment, settings: Settings): (text: string) => string {
  const ownerOf = ownerTest(settings);
  const variables = Object.entries({ ...env, MUSTER_DATABASE_URL: settings.database ?? env.MUSTER_DATABASE_URL });
  const [values, words] = [[] as string[], [] as RegExp[]];
  for (const [name, given] of variables) {
    const value = given?.trim() ?? "";
    values.push(...passwordsIn(value));
    if (!(ownerOf(name, value) || looksSecret(name, value)) || isOrdinary(value)) continue;
    if (isDistinctive(value)) values.push(value);
    else words.push(asValue(name, value));
  }
  values.push(...settings.notify.flatMap(({ url }) => secretsInUrl(url)));
  // Longest first, so that a secret that contains another leaves nothing behind.
  const secrets = [...new Set(values.flatMap(formsOf))].sort((left, right) => right.length - left.length);
  const maskOf = (secret: string): string => (/^:.*@$/.test(secret) ? `:${MASK}@` : MASK);
  return (given) => {
    let text = given;
    for (const secret of secrets) if (text.includes(secret)) text = text.replaceAll(secret, maskOf(secret));
    for (const word of words) text = text.replace(word, MASK);
    return text;
  };
}

/** Whoever has a webhook's URL can post to it. Its token is a long part of its path or its query. */
function secretsInUrl(url: string): string[] {
  const { pathname, search } = new URL(url);
  const parts = (pathname + search).split(/[/?&=]/);
  return [url, ...parts.filter((part) => part.length >= SHORTEST_LINE && isDistinctive(part))];
}

/** Finds a secret that may be an ordinary word too: after its variable's name, or as all that a command printed. */
function asValue(name: string, value: string): RegExp {
  const [label, word] = [String.raw`\b${literally(name)}["']? ?[=:] ?["']?`, literally(value)];
  return new RegExp(String.raw`${word}(?<=${label}${word})(?![\w-])|^${word}(?=\r?\n$)`, "g");
}

/** A secret as it is, as JSON writes it, and line by line. */
function formsOf(secret: string): string[] {
  const lines = secret.split(/[\r\n]+/).map((line) => line.trim());
  const own = lines.filter((line) => line.length >= SHORTEST_LINE && !line.startsWith("-----"));
  return [secret, JSON.stringify(secret).slice(1, -1), ...own];
}

/** `env` without its keys and tokens, except those that `env.pass` names or that `keeps` accepts. */
function keeping(env: Environment, settings: Settings, keeps: (name: string, owner: Owner) => boolean): Environment {
  const ownerOf = ownerTest(settings);
  return Object.fromEntries(
    Object.entries(env).filter(([name, value = ""]) => {
      const owner = ownerOf(name, value);
      return !owner || settings.env.pass.includes(name) || keeps(name, owner);
    }),
  );
}

function variablesIn(text: string): string[] {
  return text.match(/(?<=\$\{)\w+/g) ?? [];
}

/** The variables that carry a credential into a header. Others, such as a project's id, stay of use to commands. */
function headerSecrets({ headers = {} }: ProviderSettings): string[] {
  return Object.entries(headers).flatMap(([header, text]) =>
    variablesIn(text).filter((variable) => CREDENTIAL.test(`${header} ${variable}`)),
  );
}

function ownerTest({ providers, peers, forges, database }: Settings): (name: string, value: string) => Owner | null {
  const keys = new Set(
    Object.values(providers).flatMap((provider) => [provider.apiKeyEnv, ...headerSecrets(provider)]),
  );
  const tokens = new Set([...Object.values(peers), ...Object.values(forges)].map(({ tokenEnv }) => tokenEnv));
  return (name, value) => {
    if (tokens.has(name) || isMusterSecret(name) || value === database) return "muster";
    if (keys.has(name) || isModelKey(name)) return "model";
    return isServiceToken(name, value) ? "service" : null;
  };
}
