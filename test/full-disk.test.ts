import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cliProject, PROGRAM } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, call, complete, write } from "./support/model.js";
import { hasSmallDisk, smallDisk } from "./support/small-disk.js";

const [OLD, NEW] = ["old\n".repeat(5000), "new\n".repeat(5000)];

/** A project on a small disk of its own, with Muster's state on another. */
async function onSmallDisk(script: Parameters<typeof cliProject>[0]) {
  const project = await cliProject(script);
  const { dir, env } = project;
  const disk = await smallDisk(dir, 1);
  putFiles(disk.inside("."), { a: OLD, b: OLD });
  const [enter = "", ...flags] = disk.wrapper;
  const muster = (...args: string[]) =>
    new Promise<string>((resolve) => {
      execFile(enter, [...flags, process.execPath, PROGRAM, ...args, "--dir", dir], { env }, (error, out, errors) =>
        resolve(`${error?.code ?? 0} ${out}${errors}`),
      );
    });
  const files = () =>
    readdirSync(disk.inside("."))
      .filter((name) => name !== "ballast")
      .map((name) =>
        [name, readFileSync(disk.inside(name), "utf8").slice(0, 3), readFileSync(disk.inside(name)).length].join(" "),
      );
  return { ...project, disk, muster, files };
}

describe.skipIf(!hasSmallDisk)("on a full disk", () => {
  const [BEFORE, AFTER] = [
    ["a old 20000", "b old 20000"],
    ["a new 20000", "b new 20000"],
  ];

  test("write, edit and a command whose root is one file leave the old file", async () => {
    const edit = call("edit", { path: "a", old_text: "old", new_text: "new", replace_all: true });
    const part = [[write("a", NEW), edit, bash("sed -i s/old/new/ b")], complete("Done.", [], { no_changes: true })];
    const { disk, muster, files, model, plan } = await onSmallDisk({ part });
    disk.fill();
    expect(
      await muster("run", ...plan({ members: [{ name: "part", goal: "Go.", roots: ["a", "b"], criteria: ["Yes."] }] })),
    ).toMatch(/^0 /);
    expect(model.of("part")[1]?.results.match(/ENOSPC/g)).toHaveLength(3);
    expect(files().sort()).toEqual(BEFORE);
  });

  test("undo and redo say why they stop, and finish once there is room", async () => {
    const { disk, muster, files } = await onSmallDisk({
      lead: [[write("a", NEW), write("b", NEW)], complete("Done.")],
    });
    await muster("run", "Work.");
    for (const [flags, from, to] of [
      [[], AFTER, BEFORE],
      [["--redo"], BEFORE, AFTER],
    ]) {
      disk.fill();
      expect(await muster("undo", ...flags)).toMatch(/^2 .*a could not be written \(ENOSPC/);
      expect(files().sort()).toEqual(from);
      disk.free();
      expect(await muster("undo", ...flags)).toMatch(/^0 /);
      expect(files().sort()).toEqual(to);
    }
  });
});
