// Times snapshots of a generated repository. Build first, then: node bench/snapshots.mjs [FILES]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSnapshots } from "../dist/workspace/snapshots/snapshots.js";

const files = Number(process.argv[2] ?? 100_000);
const top = mkdtempSync(join(tmpdir(), "muster-bench-"));
const dir = join(top, "project");
const env = { PATH: process.env.PATH, HOME: top };
const git = (...args) => execFileSync("git", args, { cwd: dir, env });

function write(n, version) {
  const folder = join(dir, `d${Math.floor(n / 100)}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `f${n}.txt`), `file ${n}, version ${version}\n`.repeat(40));
}

async function report(label, runs, step, before = () => {}) {
  const times = [];
  for (let run = 1; run <= runs; run++) {
    before(run);
    const start = performance.now();
    await step();
    times.push(performance.now() - start);
  }
  console.log(`${label}: ${Math.round(times.sort((a, b) => a - b)[runs >> 1])} ms`);
}

try {
  for (let n = 0; n < files; n++) write(n, 0);
  git("init", "--quiet");
  git("add", "--all");
  const snapshots = openSnapshots({ dir, folder: join(top, "snapshots"), env });
  const editTen = (run) => Array.from({ length: 10 }, (_, n) => write(n, run));
  await report("first, everything", 1, () => snapshots.take(["."]));
  await report("later, ten files changed", 5, () => snapshots.take(["."]), editTen);
  await report("first, one folder", 1, () => snapshots.take(["d0"]));
  await report("later, one folder", 5, () => snapshots.take(["d0"]), editTen);
  await report("git diff-files and ls-files --others, for scale", 5, () => {
    git("diff-files");
    git("ls-files", "--others");
  });
  console.log(`stored: ${execFileSync("du", ["-sh", "snapshots"], { cwd: top, env })}`);
} finally {
  rmSync(top, { recursive: true, force: true });
}
