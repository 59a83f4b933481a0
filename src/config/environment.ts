import type { Environment } from "../types/json.js";
import { Refusal } from "../types/refusal.js";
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

const MODEL_KEY =
  /^(ANTHROPIC|OPENAI|AZURE_OPENAI|CODEX|GOOGLE|GOOGLE_GENERATIVE_AI|GEMINI|OPENROUTER|DEEPSEEK|OLLAMA|OPENCODE|MISTRAL|GROQ|XAI|COHERE|TOGETHER|FIREWORKS|PERPLEXITY|CEREBRAS|MOONSHOT|DASHSCOPE|AI_GATEWAY)_(API|ADMIN)_KEY$/;
const MODEL_TOKEN = /^(ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;
const MUSTER_SECRET = /^MUSTER_(\w*_)?(TOKEN|SECRET|KEY|PASSWORD|DATABASE_URL)(_|$)/;
const CREDENTIAL = /auth|key|token|secret|password|cookie/i;

/** Anything shorter would also hide ordinary words. */
const SHORTEST_HIDDEN = 8;

/** The environment for commands that agents run: no model keys, no Muster tokens, no way into the store. */
export function commandEnvironment(env: Environment, settings: Settings): Environment {
  const isSecret = secretTest(settings);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !isSecret(name, value)));
}

/** Hides the values that `commandEnvironment` leaves out, for text on its way to a model, the store or a screen. */
export function redactor(env: Environment, settings: Settings): (text: string) => string {
  const isSecret = secretTest(settings);
  const values = Object.entries(env).flatMap(([name, value]) => (isSecret(name, value) ? [value] : []));
  const secrets = [...values, settings.database]
    .map((value) => value?.trim() ?? "")
    .filter((value) => value.length >= SHORTEST_HIDDEN)
    // Longest first, so that a secret that contains another leaves nothing behind.
    .sort((left, right) => right.length - left.length);
  return (text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

/** The variables that carry a credential into a header. Others, such as a project's id, stay of use to commands. */
function headerSecrets({ headers = {} }: ProviderSettings): string[] {
  return Object.entries(headers).flatMap(([header, text]) =>
    (text.match(/(?<=\$\{)\w+/g) ?? []).filter((variable) => CREDENTIAL.test(`${header} ${variable}`)),
  );
}

function secretTest(settings: Settings): (name: string, value: string | undefined) => boolean {
  const keys = new Set([
    ...Object.values(settings.providers).map((provider) => provider.apiKeyEnv),
    ...Object.values(settings.providers).flatMap(headerSecrets),
    ...Object.values(settings.peers).map((peer) => peer.tokenEnv),
  ]);
  return (name, value) =>
    keys.has(name) ||
    [MODEL_KEY, MODEL_TOKEN, MUSTER_SECRET].some((pattern) => pattern.test(name)) ||
    (value !== undefined && value === settings.database);
}
