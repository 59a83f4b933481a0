import { expect, test } from "vitest";
import { criticalPath } from "./critical-path";

const root = { name: "root", kind: "root" as const, parent: null, dependsOn: [], startedAt: 0, endedAt: null };
const task = (name: string, endedAt: number | null, dependsOn: string[] = [], startedAt: number | null = 1) => {
  return { name, kind: "team" as const, parent: "root", dependsOn, startedAt, endedAt };
};

test("follows the dependency that ended last", () => {
  const tasks = [root, task("quick", 2), task("slow", 5), task("join", 9, ["quick", "slow"]), task("aside", 7)];
  expect([...criticalPath(tasks)]).toEqual(["root", "join", "slow"]);
});

test("counts a running task as the latest, and leaves out one that has not started", () => {
  const tasks = [root, task("done", 8), task("running", null), task("later", null, ["done"], null)];
  expect([...criticalPath(tasks)]).toEqual(["root", "running"]);
});
