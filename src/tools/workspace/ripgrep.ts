import { basename, join, relative } from "node:path";
import { createInterface } from "node:readline";
import picomatch from "picomatch";
import { Refusal } from "../../types/refusal.js";
import { isDraft } from "../../workspace/files.js";
import type { Scope } from "../../workspace/paths.js";
import { relativeTo, restrictions } from "../../workspace/paths.js";
import { startProcess } from "../../workspace/process.js";
import { repositoryOf } from "../../workspace/sandbox/survey.js";
import { privacyOf, type Target } from "../gate/files.js";
import type { ToolContext } from "../tool.js";

/** Tells which of the files under `target` a search may show. Those that `read` would ask about stay out too. */
export function visibility(target: Target, scope: Scope): (path: string, isFolder?: boolean) => boolean {
  const isPrivate = privacyOf(scope);
  const denying = restrictions(scope.policy.deny, ["Read"], scope);
  // A rule that matches the target itself has been put to a person already.
  const asking = restrictions(scope.policy.ask, ["Read"], scope).filter(
    (rule) => !rule.matches(target.absolute, target.isFolder) && !rule.matches(target.written, target.isFolder),
  );
  const rules = [...denying, ...asking];
  return (path, isFolder) => {
    if (isPrivate(path) || isDraft(path)) return false;
    if (rules.length === 0) return true;
    const written = join(target.written, relative(target.absolute, path));
    return !rules.some((rule) => rule.matches(path, isFolder) || rule.matches(written, isFolder));
  };
}

/** Tells which of the files under `target` a glob names. A glob given to ripgrep would overrule .gitignore. */
export function globbing(glob: string, target: Target, scope: Scope): (path: string) => boolean {
  const isNegated = /^![^(]/.test(glob);
  const pattern = glob.slice(isNegated ? 1 : 0).replace(/\/$/, "/**");
  const isMatch = picomatch(pattern, { dot: true });
  return (path) => {
    const paths = pattern.startsWith("/") ? [path] : [relativeTo(target.absolute, path), relativeTo(scope.dir, path)];
    return (pattern.includes("/") ? paths : [basename(path)]).some((name) => name && isMatch(name)) !== isNegated;
  };
}

/** Ripgrep's output for a file or folder, line by line, in the order of the paths. Stopping early ends the search. */
export async function* ripgrep(args: string[], target: Target, context: ToolContext): AsyncGenerator<string> {
  const { scope, processes } = context;
  const { rgPath } = await import("@vscode/ripgrep");
  // Inside a repository the flag would also bring in the ignore files above it.
  const outsideGit = repositoryOf(target.absolute) ? [] : ["--no-require-git"];
  const common = ["--no-config", "--no-messages", "--no-ignore-messages", "--hidden", "--glob=!.git", "--sort=path"];
  const { child, exited, end } = await startProcess({
    program: rgPath,
    args: [...common, ...outsideGit, ...args, "--", target.absolute],
    cwd: scope.dir,
    env: scope.env,
    processes,
  });

  let timedOut = false;
  const stop = (): void => void end().catch(() => {});
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, scope.commandSeconds * 1000);
  context.signal.addEventListener("abort", stop);
  let fault = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    fault += text;
  });
  const closed = new Promise((done) => child.once("close", done));
  try {
    context.signal.throwIfAborted();
    yield* createInterface({ input: child.stdout });
    await closed;
    context.signal.throwIfAborted();
    if (timedOut) throw new Refusal("timeout", "The search took too long. Name a smaller folder.");
    if ((await exited).code === 2 && fault && !fault.includes("No files were searched")) {
      throw new Refusal("bad_pattern", `${fault.trim()}\nFix the pattern; a literal ( [ { or . needs a \\ before it.`);
    }
  } finally {
    clearTimeout(timer);
    context.signal.removeEventListener("abort", stop);
    await end();
    child.stdout.destroy();
  }
}
