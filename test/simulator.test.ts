import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const SIMULATE = fileURLToPath(new URL("simulator/simulate.mjs", import.meta.url));

async function digests(from: number, seeds: number) {
  const args = [SIMULATE, "--digests", `--from=${from}`, `--seeds=${seeds}`];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: {} });
  return stdout.match(/^Digest.*/gm) ?? [];
}

test("a seed replays exactly, in another process and whatever was played before it", async () => {
  const all = await digests(1, 30);
  expect(new Set(all.map((line) => line.split(": ")[1])).size).toBe(30);
  expect(await digests(11, 20)).toEqual(all.slice(10));
});
