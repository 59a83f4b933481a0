import { type Change, sameState } from "../../types/delivery.js";
import { isInside } from "../../types/task.js";
import { diffTrees, type Git, gitFields, putEntries, runGit, stageFiles, staleEntries } from "../git/git.js";
import { listFiles } from "../git/listing.js";

interface Staging {
  base: string;
  /** Files outside it stay as in `base`. */
  prefix: string;
  hidden?: readonly string[];
  /** Changes that are nobody's work, and are left out for as long as they stand exactly so. */
  except?: readonly Change[];
}

/** The tree of the files as they are now, ignored ones aside. `git.index` must be a private one. */
export async function stageTree(git: Git, { base, prefix, hidden = [], except = [] }: Staging): Promise<string> {
  const roots = [prefix || "."];
  await runGit(git, ["read-tree", "--reset", base]);
  const [stale, others] = await Promise.all([
    staleEntries(git, roots),
    gitFields(git, ["ls-files", "-z", "--others", "--exclude-standard", "--", ...roots]),
  ]);
  // A repository that was started in a subfolder would be stored as a bare commit id, and its files lost.
  const nested = others.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  const { files } = await listFiles({ ...git, index: `${git.index}.none` }, nested, hidden);
  const paths = [...stale, ...others, ...files].filter((path) => !path.endsWith("/") && !isInside(path, hidden));
  await stageFiles(git, paths);
  const tree = await runGit(git, ["write-tree"]);
  if (except.length === 0) return tree;

  const excepted = new Map(except.map((change) => [change.path, change]));
  const untouched = (await diffTrees(git, base, tree)).filter(({ path, before, after }) => {
    const known = excepted.get(path);
    return known && sameState(known.before, before) && sameState(known.after, after);
  });
  const entries = untouched.map(({ path, before }) => [path, before] as const);
  await putEntries(git, entries);
  return runGit(git, ["write-tree"]);
}
