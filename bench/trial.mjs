// Runs one trial in this process, and prints its figures as JSON. To profile one:
// node --cpu-prof bench/trial.mjs library graph '{"shape":"chain","size":1000}'
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [file, name, options = "{}"] = process.argv.slice(2);
const top = mkdtempSync(join(tmpdir(), "muster-bench-"));
const [dir, home] = ["project", "home"].map((folder) => join(top, folder));
for (const folder of [dir, home]) mkdirSync(folder);
try {
  const trials = await import(`./trials/${file}.mjs`);
  const env = { PATH: process.env.PATH, HOME: home, MUSTER_HOME: home };
  console.log(JSON.stringify(await trials[name]({ dir, home, env, ...JSON.parse(options) })));
} finally {
  rmSync(top, { recursive: true });
}
process.exit();
