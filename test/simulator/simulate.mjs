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

const tally = new Map();
const { openSimulator } = await loadSimulator(PLANTS[values.plant]);
const play = await openSimulator(tally, values.trace ? console.log : undefined);
const started = process.cpuUsage();
let [played, failed] = [0, 0];

function standing() {
  const { user, system } = process.cpuUsage(started);
  return `${played - failed} of ${played} seeds passed in ${((user + system) / 1e6).toFixed(1)} s of CPU.`;
}

while (played < seeds && failed < failures) {
  if (played > 0 && played % 500 === 0) console.log(standing());
  const { seed, violation, ledger } = await play(from + played++);
  if (values.digests) console.log(`Digest of ${seed}: ${ledger.digest()}`);
  if (!violation) continue;
  failed++;
  console.log(`Seed ${seed}: ${violation}`);
}

for (const [what, count] of [...tally].sort()) console.log(`${String(count).padStart(9)}  ${what}`);
console.log(standing());
if (failed > 0) console.log("To see one unfold: npm run simulate -- --seeds 1 --from SEED --trace");
process.exitCode = failed > 0 ? 1 : 0;
