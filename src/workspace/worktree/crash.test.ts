import { cpSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { tempFolder } from "../../../test/support/folders.js";
import { BRANCH, freshJob, textOf } from "../../../test/support/job-branches.js";
import type { JobBranch } from "./job-branch.js";

/** From the same state each time, cuts `step` off at each of its calls of git in turn, and then runs `verify`. */
async function cutEverywhere(
  { top, dying }: Awaited<ReturnType<typeof freshJob>>,
  step: (job: JobBranch) => Promise<unknown>,
  verify: () => Promise<void>,
) {
  const saved = tempFolder();
  cpSync(top, saved, { recursive: true });
  // The first five calls only find the repository.
  for (let calls = 5; ; calls++) {
    const finished = await step(dying(calls)).then(
      () => true,
      () => false,
    );
    if (finished) return expect(calls).toBeGreaterThan(10);
    await verify();
    rmSync(top, { recursive: true });
    cpSync(saved, top, { recursive: true });
  }
}

test("a worktree that was half made is made again", async () => {
  const world = await freshJob({ a: "1" });
  await cutEverywhere(
    world,
    (job) => job.worktree("t").ensure({ copy: [] }),
    async () => {
      const { dir } = await world.start("t");
      expect([textOf(dir, "a"), world.git("-C", dir, "status", "--porcelain", "--branch")]).toEqual([
        "1",
        `## ${BRANCH}-k-t`,
      ]);
    },
  );
});

test("a sync that was cut short still reports its conflicts, and loses no work", async () => {
  const world = await freshJob({ binary: "\0" });
  const late = await world.start("late", { binary: "\0late", mine: "late" });
  await world.merge(await world.start("early", { binary: "\0early", theirs: "early" }));
  await cutEverywhere(
    world,
    (job) => job.worktree("late").sync(),
    async () => {
      await late.ensure({ copy: [] });
      expect(await late.sync()).toEqual({ conflicts: ["binary"] });
      expect(["mine", "theirs"].map((path) => textOf(late.dir, path))).toEqual(["late", "early"]);
    },
  );
});

test("a clean-up that was cut short loses no work", async () => {
  const world = await freshJob();
  await world.start("t", { draft: "half" });
  const cleanUp = async (job: JobBranch) => {
    expect(await job.cleanUp()).toEqual([]);
    await job.tip();
  };
  await cutEverywhere(world, cleanUp, async () => {
    expect(await world.job.cleanUp()).toEqual([]);
    expect(world.git("show", `${BRANCH}-k-t:draft`)).toBe("half");
    expect(world.git("worktree", "list").split("\n")).toHaveLength(1);
  });
});
