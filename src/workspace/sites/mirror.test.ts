import { join } from "node:path";
import { expect, test } from "vitest";
import { freshProject, putFiles } from "../../../test/support/folders.js";
import { textOf } from "../../../test/support/job-branches.js";
import type { JobSetup } from "../../store/schema.js";
import { Mirror } from "./mirror.js";
import { openSites } from "./sites.js";
import type { WorkspaceUser } from "./workspace.js";

const [BRANCH, TASK] = ["muster/j", 2];

/** A remote, and runs of one task on hosts that each have a clone of it. */
function hosts() {
  const { top, dir, env, git } = freshProject({ "a.txt": "base\n", "gone.txt": "base\n" }, { git: true });
  const remote = join(top, "remote.git");
  git("clone", "--bare", dir, remote);
  const setup = { branch: { name: BRANCH, base: git("rev-parse", "HEAD") }, backend: "in-process" } as JobSetup;
  for (const name of ["one", "two"]) git("clone", remote, join(top, name));

  async function enter(host: string, stay: number, fence = async () => {}, task = TASK) {
    const sites = openSites({ id: "j", dir: join(top, host), setup }, join(top, `home-${host}`), env);
    const mirror = new Mirror(sites, task, { act: fence } as unknown as WorkspaceUser, { remote: "origin", stay });
    await mirror.follow();
    await mirror.adopt({ copy: [] });
    const worktree = sites.worktree(task);
    async function offer(files: Record<string, string>) {
      putFiles(worktree.dir, files);
      const synced = await worktree.sync();
      if ("conflicts" in synced) throw new Error(`Conflicts in ${synced.conflicts}`);
      return synced;
    }
    return { mirror, dir: worktree.dir, offer };
  }
  return { enter, git, top, onRemote: (name: string) => git("-C", remote, "show", name) };
}

test("a run that froze just before its push cannot replace its heir's work", async () => {
  const { enter, onRemote } = hosts();
  let isLost = false;
  const frozen = await enter("one", 1, async () => {
    if (isLost) throw new Error("The run is lost.");
    // It has passed the fence. While it sleeps, another host takes over.
    isLost = true;
    const heir = await enter("two", 2);
    putFiles(heir.dir, { "a.txt": "heir\n" });
    await heir.mirror.save();
  });
  putFiles(frozen.dir, { "a.txt": "frozen\n" });

  await expect(frozen.mirror.save()).rejects.toThrow("The run is lost.");
  await frozen.mirror.saveLast();
  expect(onRemote(`${BRANCH}-j-task-2:a.txt`)).toBe("heir");
});

test("the job's branch moves only from the tip that was judged, and a landing can be repeated", async () => {
  const { enter, onRemote } = hosts();
  const [one, two] = [await enter("one", 1), await enter("two", 2)];
  const [late, first] = [await one.offer({ "a.txt": "late\n" }), await two.offer({ "a.txt": "first\n" })];

  expect([await two.mirror.advance(first), await one.mirror.advance(late)]).toEqual([true, false]);
  expect(await one.mirror.advance(first)).toBe(true);
  expect(onRemote(`${BRANCH}:a.txt`)).toBe("first");
});

test("work that is taken over does not undo what has landed since it began", async () => {
  const { enter } = hosts();
  const [slow, quick] = [await enter("one", 1), await enter("one", 1, undefined, TASK + 1)];
  putFiles(slow.dir, { "a.txt": "slow\n" });
  await slow.mirror.save();
  await quick.mirror.advance(await quick.offer({ "a.txt": "quick\n" }));

  await expect((await enter("two", 2)).offer({})).rejects.toThrow("Conflicts in a.txt");
});

test("a host that gets a task back takes the other's files, uncommitted, and keeps its own under a ref", async () => {
  const { enter, git, top } = hosts();
  putFiles((await enter("one", 1)).dir, { "unsaved.txt": "mine\n" });
  const other = await enter("two", 2);
  putFiles(other.dir, { "a.txt": "other\n" });
  git("-C", other.dir, "rm", "gone.txt");
  await other.mirror.save();

  const { dir } = await enter("one", 3);
  expect(git("-C", dir, "status", "--porcelain")).toBe("M a.txt\n D gone.txt");
  expect(textOf(dir, "a.txt")).toBe("other\n");
  const left = git("-C", join(top, "one"), "for-each-ref", "--format=%(refname)", "refs/muster/left");
  expect(git("-C", join(top, "one"), "show", `${left}:unsaved.txt`)).toBe("mine");
});
