import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../../test/support/folders.js";
import { statOf } from "../files.js";
import { aliveUntil } from "./liveness.js";

test("the time of a process's death equals that of a file which was written in the same tick", () => {
  const folder = tempFolder();
  const path = join(folder, "dead");
  putFiles(folder, { dead: "\n" });
  for (let step = 0; step < 200; step++) {
    utimesSync(path, 0, 1_800_000_000 + step * 0.123457);
    expect(aliveUntil(folder, "dead")).toBe(Number(statOf(path)?.mtimeNs) / 1e6);
  }
});
