// Tells from a variable's name and value whether it is a secret, and whose.

const MODEL_KEY =
  /^(ANTHROPIC|OPENAI|AZURE_OPENAI|CODEX|GOOGLE|GOOGLE_GENERATIVE_AI|GEMINI|OPENROUTER|DEEPSEEK|OLLAMA|OPENCODE|MISTRAL|GROQ|XAI|COHERE|TOGETHER|FIREWORKS|PERPLEXITY|CEREBRAS|MOONSHOT|DASHSCOPE|AI_GATEWAY)_(API|ADMIN)_KEY$/i;
const MODEL_TOKEN =
  /^(ANTHROPIC_AUTH_TOKEN|ANTHROPIC_FOUNDRY_API_KEY|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/i;
const MUSTER_SECRET = /^MUSTER_(\w*_)?(TOKEN|SECRET|KEY|PASSWORD|DATABASE_URL)(_|$)/i;

const FORGES = "GITHUB GH GITLAB GL GLAB GITEA FORGEJO CODEBERG BITBUCKET GIT CI ACTIONS";
const CLOUDS = `AWS AZURE ARM GOOGLE GCP GCLOUD CLOUDSDK FIREBASE CLOUDFLARE CF DIGITALOCEAN HEROKU VERCEL NETLIFY FLY
  RAILWAY LINODE HCLOUD VULTR SCW OCI IBMCLOUD ALIBABA ALICLOUD TENCENTCLOUD TF TFE PULUMI VAULT`;
const SERVICES = new Set(`${FORGES} ${CLOUDS}`.split(/\s+/));
/** These open an account, although their names do not say so or their values are paths. */
const OTHER_ACCESS =
  /^(AWS_(ACCESS_KEY_ID|WEB_IDENTITY_TOKEN_FILE|CONTAINER_(CREDENTIALS|AUTHORIZATION)_\w+)|AZURE_(FEDERATED_TOKEN_FILE|STORAGE_CONNECTION_STRING)|SYSTEM_ACCESSTOKEN|CI_JOB_JWT\w*)$/i;
/** The prefixes that GitHub, GitLab and AWS give their tokens. */
const SERVICE_TOKEN = /^((gh[pousr]_|github_pat_|glpat-)[\w.-]{20,}|(AKIA|ASIA)[A-Z0-9]{16})$/;

const SECRET_WORD =
  /(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICENSE)_?KEYS?)(?![A-Z])/;
/** These also name ordinary things, as in `SORT_KEY=created_at`, so the value has to look random too. */
const DOUBTFUL_WORD = /(^|_)(KEYS?|PASS|PWD|PAT|AUTH|AUTHORIZATION|BEARER|JWT|COOKIE|SALT|DSN)(_|$)/;
/** A variable that only says something about a secret. */
const ABOUT_A_SECRET =
  /_(FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|DOMAIN|NAME|ID|USER|USERNAME|TYPE|METHOD|MODE|PROVIDER|BACKEND|HELPER|STORE|COMMAND|ALGORITHM|ENV|VAR)$|(^|_)(PUBLIC|PUBLISHABLE)_|^GIT_CONFIG_KEY_/;
const AMOUNT = /(^|_)(MAX|MIN|LIMIT|LENGTH|SIZE|COUNT|TTL|LIFETIME|TIMEOUT|EXPIR\w*|SECONDS|MS)(_|$)/;
const SETTING = /^(true|false|none|null|(en|dis)abled|required|optional|undefined|localhost|development|production)$/i;
const DEFAULT =
  /^((my|test|dev)?(password|secret|admin|root|test)(1|123|1234)?|postgres|changeme|example|not-needed|lm-studio)$/i;
const WORD_OR_NUMBER = /^([A-Z]?[a-z]{1,12}|[A-Z]{1,12}|[\d.,_ -]{1,12})$/;
/** With no user, what stands before the `@` may be a token. */
const USER_IN_URL = /\w:\/\/([^\s/:@]*)(?::([^\s/]+))?@/g;

export function isModelKey(name: string): boolean {
  return MODEL_KEY.test(name) || MODEL_TOKEN.test(name);
}

export function isMusterSecret(name: string): boolean {
  return MUSTER_SECRET.test(name);
}

/** Whether a variable gives access to a forge or a cloud. */
export function isServiceToken(name: string, value: string): boolean {
  if (OTHER_ACCESS.test(name) || SERVICE_TOKEN.test(value.trim())) return true;
  return wordsOf(name).some((word) => SERVICES.has(word)) && isNamedSecret(name, value);
}

export function looksSecret(name: string, value: string): boolean {
  const isWebhook = /WEBHOOK/i.test(name) && /^https:\/\/\S+\/[\w-]{20,}/.test(value);
  return isWebhook || isNamedSecret(name, value);
}

/** Whether a value is a setting, a path or a well-known default, and so no secret under any name. */
export function isOrdinary(value: string): boolean {
  return value.length < 4 || SETTING.test(value) || DEFAULT.test(value) || isPath(value);
}

/** Whether a value can be hidden wherever it stands, with no harm to ordinary text. */
export function isDistinctive(value: string): boolean {
  return !isOrdinary(value) && !WORD_OR_NUMBER.test(value) && value.length >= (isMixed(value) ? 6 : 8);
}

/** The passwords in a value's URLs. One that may be an ordinary word comes with the `:` and `@` around it. */
export function passwordsIn(value: string): string[] {
  return [...value.matchAll(USER_IN_URL)].flatMap(([, user = "", password]) => {
    if (password === undefined) return user.length >= 20 && isMixed(user) ? [user] : [];
    if (!isDistinctive(password) || /^[a-z]+$/.test(password)) return [`:${password}@`];
    return [password, new URLSearchParams(`=${password}`).get("") ?? password];
  });
}

function isNamedSecret(name: string, value: string): boolean {
  const words = wordsOf(name).join("_");
  if (ABOUT_A_SECRET.test(words) || (/^\d+$/.test(value) && AMOUNT.test(words))) return false;
  return SECRET_WORD.test(words) || (DOUBTFUL_WORD.test(words) && (isMixed(value) || /^[a-z]{20,}$/i.test(value)));
}

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toUpperCase()
    .split(/[^A-Z0-9]+/);
}

function isMixed(value: string): boolean {
  return /\d/.test(value) && /[a-z]/i.test(value);
}

/** A key in base64 may start with a slash too. */
function isPath(value: string): boolean {
  const isBase64 = /^[A-Za-z0-9+/=]{30,}$/.test(value) && isMixed(value) && (value.match(/[A-Z]/g)?.length ?? 0) > 4;
  return /^(~|\.{1,2})?\//.test(value) && !isBase64;
}
