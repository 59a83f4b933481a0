import { parseArgs } from "node:util";
import { loadSimulator } from "./bundle.mjs";
import { PLANTS } from "./planted-bugs.mjs";

const USAGE = "npm run simulate -- [--seeds N] [--from SEED] [--failures N] [--trace] [--digests] [--plant NAME]";

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "300" },
    from: { type: "string", default: "1" },
    failures: { type: "string", default: "10" },
    trace: { type: "boolean" },
    digests: { type: "boolean" },
    plant: { type: "string" },
  },
});
const [seeds, from, failures] = [values.seeds, values.from, values.failures].map(Number);
if (
  ![seeds, from, failures].every((n) => Number.isSafeInteger(n) && n > 0) ||
  (values.plant && !PLANTS[values.plant])
) {
  console.error(`Usage: ${USAGE}\nNumbers are whole and above 0. The plants are: ${Object.keys(PLANTS).join(", ")}.`);
  process.exit(2);
}

const { runSeeds } = await loadSimulator(PLANTS[values.plant]);
const started = process.cpuUsage();
const outcome = await runSeeds({ seeds, from, failures, trace: values.trace ? console.log : undefined });
const { user, system } = process.cpuUsage(started);

for (const [what, count] of [...outcome.tally].sort()) console.log(`${String(count).padStart(9)}  ${what}`);
if (values.digests) for (const [index, digest] of outcome.digests.entries()) console.log(`${from + index} ${digest}`);
for (const failure of outcome.failures) console.log(`\n${failure}`);
const [played, failed] = [outcome.digests.length, outcome.failures.length];
console.log(`\n${played - failed} of ${played} seeds passed in ${((user + system) / 1e6).toFixed(1)} s of CPU.`);
if (failed > 0) console.log("To see one unfold: npm run simulate -- --seeds 1 --from SEED --trace");
process.exitCode = failed > 0 ? 1 : 0;
