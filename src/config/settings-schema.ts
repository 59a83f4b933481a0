import { z } from "zod";
import { messageOf } from "../types/refusal.js";
import { escalateSchema } from "./contenders.js";
import { parseRule } from "./rule.js";
import { closedObject } from "./validation.js";

const text = z.string().regex(/\S/, "is empty. Fill it in or remove it.");
const texts = z.array(text);
const count = z.int().positive();
const dollars = z.number().nonnegative();

export const ruleSchema = z.string().superRefine((rule, context) => {
  try {
    parseRule(rule);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
  }
});

export const rulesSchema = closedObject({
  allow: z.array(ruleSchema).describe("Calls that need no approval."),
  ask: z.array(ruleSchema).describe("Calls that a person must approve. Beats allow."),
  deny: z.array(ruleSchema).describe("Calls that are refused. Beats ask and allow."),
}).partial();

export const sandboxSchema = z.enum(["auto", "required", "off"]);

const optionsSchema = z
  .object({
    efforts: z
      .array(z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]))
      .describe("The efforts that the model takes."),
    effortAs: z.enum(["level", "budget"]).describe("Whether an effort is sent by name or as tokens."),
    leastBudget: z.int().nonnegative().describe("The smallest thinking budget, in tokens."),
    boundThinking: z.boolean().describe("Thinking is valid only after the exact messages that led to it."),
    signedCalls: z.boolean().describe("Calls need one of Google's thought signatures."),
    reasoningField: z
      .enum(["reasoning_content", "reasoning", "content", "none"])
      .describe("Where a chat server reads earlier reasoning."),
    reasoningOnCalls: z.boolean().describe("A message with calls needs that field, if only empty."),
    cacheMarks: z.enum(["anthropic", "openai", "none"]).describe("Whose cache breakpoints the server reads."),
    cacheKey: z.boolean().describe("Whether to send prompt_cache_key."),
    alternate: z.boolean().describe("User and assistant messages must alternate."),
    callIds: z.enum(["plain", "dotted", "nine", "none"]).describe("The form of a call's id."),
    schemas: z.enum(["json", "anthropic", "google"]).describe("Whose rules a tool's schema must keep."),
    maxTools: count.describe("The most tools in a request."),
    maxTokensKey: z
      .enum(["max_tokens", "max_completion_tokens"])
      .describe("A chat server's name for the output limit."),
    needsMaxTokens: z.boolean().describe("Every request needs an output limit."),
    streamOptions: z.boolean().describe("Whether to ask a chat server for usage with stream_options."),
    images: z.boolean().describe("Whether the model takes images."),
  })
  .partial()
  .catchall(z.any());

const providerSchema = closedObject({
  api: z
    .enum(["openai-chat", "openai-responses", "anthropic", "google"])
    .describe("The protocol that it speaks. Only a built-in provider needs none."),
  baseUrl: z
    .string()
    .regex(/^https?:\/\/\S+$/i, 'expected a URL such as "http://127.0.0.1:8080/v1".')
    .describe("The address of its API."),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "expected the name of the variable that holds the key, such as LOCAL_KEY.")
    .describe("The name of the environment variable that holds the key."),
  contextWindow: count.describe("The size of the model's context window, in tokens."),
  maxOutputTokens: count.describe("The most tokens in one reply."),
  headers: z
    .record(z.string().regex(/^[\w.-]+$/, "expected the name of a header, such as api-key."), z.string())
    .describe(`Sent with every request. A value may hold \${VARIABLE}; an empty one removes the header.`),
  options: optionsSchema.describe("How the provider differs. Any other key is laid over the body of each request."),
}).partial();

const priceSchema = closedObject({
  input: dollars.describe("The price of input."),
  output: dollars.describe("The price of output."),
  cachedInput: dollars.optional().describe("The price of input that is read from the cache."),
  cacheWrite: dollars.optional().describe("The price of input that is written to the cache."),
});

const peerSchema = closedObject({
  url: z
    .string()
    .regex(/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i, 'expected a URL such as "https://muster.example.com".')
    .optional()
    .describe("The address of its server. Give this or a socket."),
  socket: z
    .string()
    .regex(/^\//, "expected the absolute path of the peer's --socket.")
    .optional()
    .describe("The absolute path of its server's Unix socket."),
  tokenEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "expected the name of the variable that holds the token, such as PEER_TOKEN.")
    .describe("The name of the environment variable that holds a token of the peer's."),
  user: text.optional().describe("The id of the user here whose token the peer calls with."),
}).refine(({ url, socket }) => !url !== !socket, "needs either a url or a socket.");

const forgeSchema = closedObject({
  api: z.enum(["github", "gitea"]).describe("The kind of forge. For Forgejo, give gitea."),
  baseUrl: z
    .string()
    .refine((url) => isWebhookUrl(url) && !url.includes("?"), 'expected a URL such as "https://git.example.com".')
    .optional()
    .describe("Gitea's site, or the root of GitHub's API. Default: from the remote's URL."),
  tokenEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "expected the name of the variable that holds the token, such as GITEA_TOKEN.")
    .optional()
    .describe("The name of the environment variable that holds the token. Only github.com needs none."),
  pollSeconds: z.number().positive().optional().describe("How often a watched pull request is read. Default: 30."),
  bots: texts.optional().describe("Logins whose comments start a turn although they have no write access."),
});

const webhookSchema = closedObject({
  url: z
    .string()
    .refine(
      isWebhookUrl,
      'expected a URL such as "https://hooks.example.com/…", with no user or password before its host.',
    )
    .describe("Takes a POST of JSON. It is treated as a secret."),
});

function isWebhookUrl(text: string): boolean {
  return /^https?:\/\/[^\s/?#@]+([/?]\S*)?$/i.test(text) && URL.canParse(text);
}

const limitsSchema = closedObject({
  tasks: count.describe("The most tasks in a job."),
  members: count.describe("The most agents in a job."),
  fileBytes: count.describe("The largest plan, profile or muster.yaml, in bytes. Set it in config.yaml."),
  goalBytes: count.describe("The largest goal, in bytes."),
  summaryChars: count.describe("The longest summary that an agent may give of its work, in characters."),
  messageChars: count.describe("The longest message to a member, in characters."),
  steps: count.describe("The most model calls for one version of a task."),
  tokens: count.describe("The tokens after which a job pauses."),
  commandSeconds: count.describe("How many seconds a shell command or a check may take."),
}).partial();

/** What `config.yaml` and `muster.yaml` may hold. */
export const settingsSchema = closedObject({
  $schema: z.string().describe("For editors; Muster ignores it."),
  model: z
    .string()
    .regex(/^[^/\s]+\/\S/, 'expected provider/id, such as "ollama/qwen3".')
    .describe("The model, as provider/id. Default: that of the provider whose key is set."),
  escalate: escalateSchema,
  providers: z.record(z.string(), providerSchema).describe("Model endpoints, by name."),
  prices: z
    .record(z.string(), priceSchema)
    .describe("US dollars for a million tokens, by provider/id or by id. They add to the built-in prices."),
  permissions: rulesSchema.describe("Rules of the form Tool or Tool(specifier)."),
  sandbox: sandboxSchema.describe(
    "Where there is no OS sandbox, auto asks before shell commands and required refuses them. With off, none is used.",
  ),
  isolation: z
    .enum(["shared", "worktree"])
    .describe(
      "Whether agents write in your directory or on a branch. Default: shared, but worktree for issues in a git project.",
    ),
  checks: texts.describe("Commands that must pass on an agent's changes, if its task names no checks."),
  hooks: closedObject({
    TaskCompleted: texts.describe("Commands that run before work is accepted. Exit 2 holds it back."),
    TeammateIdle: texts.describe("Commands that run before a member rests. Exit 2 keeps it working."),
    Notification: texts.describe("Commands that run when a job needs a person, or has ended."),
  }).partial(),
  reviewPaths: texts.describe(
    "Globs of the paths whose change needs an independent review. They replace the defaults, which cover authentication, migrations, secrets, CI, releases and infrastructure.",
  ),
  worktree: closedObject({
    setup: text.describe("A command that prepares a new worktree."),
    copy: texts.describe("Ignored files to copy into a new worktree."),
    remote: z
      .string()
      .regex(/^\w[\w.-]*$/, 'expected the name of a git remote, such as "origin".')
      .describe("The git remote that holds jobs' branches, so that they can move between hosts."),
  }).partial(),
  env: closedObject({
    pass: z
      .array(z.string().regex(/^[A-Za-z_]\w*$/, "expected the name of a variable, such as GITHUB_TOKEN."))
      .describe("The keys and tokens that agents' commands get all the same. Their values are still masked."),
  }).partial(),
  peers: z
    .record(z.string().regex(/^[\w-]+$/, "expected a name of letters, digits, - and _."), peerSchema)
    .describe("Other instances that members may message, by name. Only in config.yaml."),
  notify: z
    .array(webhookSchema)
    .describe("Webhooks that a server tells when a person is needed, or work has ended. Only in config.yaml."),
  forges: z
    .record(z.string().regex(/^[^\s/@]+$/, "expected a host with no path, such as git.example.com."), forgeSchema)
    .describe("Forges, by the host in the remote's URL, with its port if it has one. Only in config.yaml."),
  pullRequests: z.boolean().describe("Whether the work on a server's issues becomes pull requests."),
  database: text.describe("A postgres:// URL. Default: SQLite in Muster's home."),
  leaseSeconds: z
    .number()
    .positive()
    .describe("How many seconds a process may be silent before its tasks are taken back."),
  maxResumes: z.int().nonnegative().describe("How often a crashed task resumes with no new step between."),
  concurrency: count.describe("How many members of a job work at once."),
  limits: limitsSchema,
}).partial();

export type SettingsFile = z.infer<typeof settingsSchema>;
