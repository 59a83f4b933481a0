import type { Environment } from "../types/json.js";
import type { Profile } from "../types/profile.js";
import { builtInProviders } from "./providers.js";
import type { Limits, Settings } from "./settings.js";

export const DEFAULT_LIMITS: Limits = {
  tasks: 20_000,
  members: 256,
  fileBytes: 8 * 1024 * 1024,
  goalBytes: 256 * 1024,
  summaryChars: 8_000,
  messageChars: 8_000,
  steps: 200,
  tokens: 20_000_000,
  commandSeconds: 600,
};

const AUTH = "{auth,Auth,authn,authz,authentication,Authentication,authorization,Authorization,oauth,oauth2,OAuth}";

const REVIEW_PATHS = [
  // Authentication: the whole word only, so that `author.js` is left out.
  `**/${AUTH}/**`,
  `**/{,*.,*_,*-}${AUTH}{.,_,-,[A-Z]}*`,
  // Migrations
  "**/{migrations,Migrations,migration,migrate,alembic}/**",
  // Secrets
  "**/{.env,.env.*,.npmrc,.pypirc,secrets.*,credentials.*,*.pem,*.key,*.p12,*.pfx}",
  "**/{secrets,.secrets,credentials}/**",
  // CI
  "**/.github/{workflows,actions}/**",
  "**/{.circleci,.buildkite,.ci,.husky}/**",
  "**/{.gitlab-ci.yml,.travis.yml,azure-pipelines.yml,bitbucket-pipelines.yml,Jenkinsfile,CODEOWNERS}",
  // Release
  "**/{.releaserc*,.goreleaser.*,release.config.*,release-please-config.json,release.sh,publish.sh,deploy.sh}",
  // Infrastructure
  "**/{Dockerfile,Dockerfile.*,*.dockerfile,Containerfile,*.tf,*.tfvars}",
  "**/{docker-compose*,compose,serverless}.{yml,yaml}",
  "**/{terraform,k8s,kubernetes,helm,ansible}/**",
  "{infra,infrastructure,deploy}/**",
];

export function defaultSettings(env: Environment): Settings {
  return {
    providers: builtInProviders(env),
    prices: {},
    permissions: { allow: [], ask: [], deny: [] },
    sandbox: "auto",
    checks: [],
    hooks: { TaskCompleted: [], TeammateIdle: [], Notification: [] },
    reviewPaths: [...REVIEW_PATHS],
    worktree: { copy: [] },
    env: { pass: [] },
    peers: {},
    notify: [],
    forges: {},
    pullRequests: false,
    leaseSeconds: 30,
    maxResumes: 3,
    concurrency: 8,
    limits: { ...DEFAULT_LIMITS },
  };
}

/** If a profile has this name, reviewers run by it. */
export const REVIEWER_PROFILE = "reviewer";

export const BUILT_IN_PROFILES: readonly Profile[] = [
  { name: "default", description: "General work, with all of its parent's tools.", instructions: "" },
  {
    name: "worker",
    description: "Makes a well-defined change and verifies it.",
    instructions:
      "Make the smallest change that meets the assignment, in the style of the code around it, and run its checks " +
      "before you deliver. Others may be working beside you: never undo what you did not write.",
  },
  {
    name: "explorer",
    description: "Read-only. Searches and reads to answer a question.",
    instructions:
      "Answer the question from what you read, and change nothing. Give the answer first, then the paths and lines " +
      "that show it. Say what you looked for and did not find.",
    readOnly: true,
  },
];
