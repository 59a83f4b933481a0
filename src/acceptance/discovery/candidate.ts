import { existsSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_LIMITS } from "../../config/defaults.js";
import { readText } from "../../config/files.js";
import type { Environment } from "../../types/json.js";
import { findProgram } from "../../workspace/process.js";

/** A command that may serve as one of the project's checks. */
export interface Candidate {
  kind: "test" | "lint" | "types";
  /** It holds no absolute path, so that it works in a worktree too. */
  command: string;
  /** Why it must not be run. */
  objection?: string;
  /** It is of use only if no other command of its kind passes. */
  isFallback?: boolean;
}

/** A folder of the project, as the finders of commands see it. */
export interface Folder {
  dir: string;
  has(path: string): boolean;
  /** Empty if there is no such file. */
  read(path: string): string;
  isInstalled(program: string): boolean;
}

export function openFolder(dir: string, env: Environment): Folder {
  return {
    dir,
    has: (path) => existsSync(join(dir, path)),
    read: (path) => readText(join(dir, path), DEFAULT_LIMITS.fileBytes) ?? "",
    isInstalled: (program) => findProgram(program, env, dir) !== undefined,
  };
}

const ARGUMENTS = String.raw`\b[^;&|\n]*\s`;
const OFF = String.raw`(?![\w-]|[= ]false\b)`;

const WATCHES = [
  `--(watch|watchAll|watch-all|watch-path|looponfail)${OFF}`,
  String.raw`\b(nodemon|watchexec|onchange|ptw|pytest-watch|cargo watch|cypress open|vitest (watch|dev))\b`,
  String.raw`\b(tsc|vitest|mocha|ava)${ARGUMENTS}-w(\s|$)`,
  String.raw`\b(vitest|playwright)${ARGUMENTS}--ui\b`,
  String.raw`\bng test\b(?![^;&|\n]*--(no-watch|watch[= ]false))`,
  String.raw`\bkarma start\b(?![^;&|\n]*--single-run)`,
];

const REWRITES = [
  `--(fix|fix-only|write|apply|apply-unsafe|in-place|updateSnapshot|update-snapshots?|snapshot-update)${OFF}`,
  String.raw`\b(prettier|gofmt|goimports|gofumpt|shfmt)${ARGUMENTS}-l?w(\s|$)`,
  String.raw`\b(jest|vitest)${ARGUMENTS}(-u|--update)(\s|$)`,
  String.raw`\b(clang-format|autopep8|yapf)${ARGUMENTS}-i(\s|$)`,
  String.raw`\b(black|isort|ruff format|cargo fmt|go fmt|go mod tidy|deno fmt|dprint fmt)(?=\s|$)(?![^;&|\n]*\s(--check|--diff|-diff|-c\b))`,
  String.raw`\b(pre-commit run|lint-staged)\b`,
  String.raw`\bvue-cli-service lint\b(?![^;&|\n]*--no-fix)`,
];

/** Why shell commands cannot be a check, if their text shows that. */
export function objectionTo(commands: string[]): string | undefined {
  const text = commands.join("\n");
  const shows = (signs: string[]): boolean => new RegExp(signs.join("|")).test(text);
  if (shows(WATCHES)) return "it waits for changes, and never ends";
  return shows(REWRITES) ? "it rewrites files" : undefined;
}
