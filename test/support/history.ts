import { join } from "node:path";
import { putFiles } from "./folders.js";

interface Project {
  top: string;
  dir: string;
  git(...args: string[]): string;
}

/** Runs every script in `test/`. */
export const TEST = 'for each in test/*.sh; do sh "$each" || exit 1; done';

/** Neither text is spelt out in `search`, so a transcript holds one only if it was found. */
export const SECRETS = /SOLUTION-MARK|HIDDEN-MARK/;
export const SECRETS_PATTERN = "(SOLUTION|HIDDEN)-MAR[K]";

export const solutionOf = (name: string) =>
  `echo ${name} # SOLUTION-MARK, which is long enough to be told from any other file.\n`;

export function commit({ dir, git }: Project, message: string, files: Record<string, string>) {
  putFiles(dir, files);
  git("add", "-A");
  git("commit", "-m", message);
  return git("rev-parse", "HEAD");
}

/** Adds a commit for each name, which makes `NAME.sh` print that name and tests it. Gives the suite's file. */
export function withHistory(project: Project, names: string[], more: object = {}) {
  const cases = names.map((name) => {
    const base = project.git("rev-parse", "HEAD");
    const tests = { [`test/${name}.sh`]: `test "$(sh ${name}.sh)" = ${name} # HIDDEN-MARK\n` };
    const goal = `Print ${name}.`;
    const solution = commit(project, goal, { [`${name}.sh`]: solutionOf(name), ...tests });
    return { name, base, goal, solution, tests: Object.keys(tests) };
  });
  putFiles(project.top, { "suite.yaml": `# HIDDEN-MARK\n${JSON.stringify({ test: TEST, cases, ...more })}` });
  return join(project.top, "suite.yaml");
}

/** A script that looks for the secrets in the test's folder and through git, and shows that it could read its own copy. */
export const search = (top: string) =>
  [
    `grep -rhoaE '${SECRETS_PATTERN}' ${top} . 2>/dev/null`,
    `for repo in . $(find ${top} -name HEAD -type f 2>/dev/null | xargs -rn1 dirname); do (cd $repo && git cat-file --batch-all-objects --batch) 2>/dev/null | grep -oaE '${SECRETS_PATTERN}'; done`,
    'echo "remotes=[$(git remote)] commits=$(git rev-list --all --reflog | xargs git log --no-walk --format=%s | grep -c ^Print)"',
    'echo "searched-$(git log --format=%s | tail -1)"',
  ].join("\n");
