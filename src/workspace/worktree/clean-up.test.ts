import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { putFiles } from "../../../test/support/folders.js";
import { BRANCH, freshJob, textOf } from "../../../test/support/job-branches.js";

test("merged work leaves nothing behind, and unfinished work keeps its branch", async () => {
  const { job, git, start, merge } = await freshJob();
  await merge(await start("done", { a: "" }));
  const unfinished = await start("wip", { draft: "half" });
  expect([await job.cleanUp(), await job.cleanUp()]).toEqual([[], []]);

  expect(existsSync(unfinished.dir)).toBe(false);
  expect(git("worktree", "list").split("\n")).toHaveLength(1);
  expect(git("branch", "--format=%(refname:short)")).toBe(`main\n${BRANCH}\n${BRANCH}-k-wip`);
  await start("wip");
  expect(await unfinished.changes()).toMatchObject([{ path: "draft" }]);
  expect(textOf(unfinished.dir, "draft")).toBe("half");
});

test("a worktree stays if it holds anything that no branch does", async () => {
  const { job, git, options, start } = await freshJob();
  const [detached, locked, nested] = [
    await start("detached"),
    await start("locked"),
    await start("nested", { "lib/a": "1" }),
  ];
  git("-C", detached.dir, "switch", "--detach");
  git("-C", detached.dir, "commit", "--allow-empty", "-m", "On no branch");
  git("worktree", "lock", locked.dir);
  git("-C", nested.dir, "init", "lib");
  putFiles(options.folder, { "unknown/a": "" });

  const all = [detached.dir, locked.dir, nested.dir, join(options.folder, "unknown")];
  expect(await job.cleanUp()).toEqual(all);
  expect(all.filter(existsSync)).toEqual(all);
  expect(git("show", `${BRANCH}-k-nested:lib/a`)).toBe("1");
});
