import { execFile } from "node:child_process";
import { cpus, loadavg, tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { median } from "./meter.mjs";
import { installPeers } from "./peers.mjs";
import { withPostgres } from "./postgres.mjs";
import { ROWS } from "./rows.mjs";

const TRIAL = fileURLToPath(new URL("trial.mjs", import.meta.url));

const { values, positionals } = parseArgs({ options: { runs: { type: "string", default: "3" } }, strict: false });
const runs = Number(values.runs);
const names = positionals.length > 0 ? positionals : Object.keys(ROWS);
const isValid = Number.isSafeInteger(runs) && runs > 0 && Object.keys(values).length === 1;
if (!isValid || !names.every((name) => Object.hasOwn(ROWS, name))) {
  console.error(`Usage: npm run bench -- [ROW...] [--runs N]\nThe rows are: ${Object.keys(ROWS).join(", ")}.`);
  process.exit(2);
}

/** Root needs no user namespace, and inside one it could not enter other users' folders. */
const UNSHARE = ["unshare", "--net", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];
const LOOPBACK_ONLY = [...UNSHARE, "sh", "-ec", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up; exec "$@"', "sh"];

async function trial([file, name, options], { postgres, offline }) {
  const command = [process.execPath, TRIAL, file, name, JSON.stringify({ ...options, postgres })];
  const [program, ...args] = [...(offline ? LOOPBACK_ONLY : []), ...command];
  // No key or tracing setting of the caller's reaches either side.
  const env = { PATH: process.env.PATH, TMPDIR: tmpdir() };
  const { stdout } = await promisify(execFile)(program, args, { env });
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

function medians(samples) {
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((each) => each[key]))]));
}

/** The sides take turns, so that whatever else the machine is doing falls on all of them. */
async function measureRow({ sides, needsPostgres, offline, lines }) {
  const samples = sides.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, side] of sides.entries()) {
      const start = (postgres) => trial(side, { postgres, offline });
      samples[index].push(await (needsPostgres ? withPostgres(start) : start()));
    }
  }
  return lines(...samples.map(medians));
}

const shown = (number) =>
  number === undefined ? "" : String(number >= 1000 ? Math.round(number) : Number(number.toPrecision(3)));

for (const install of new Set(names.map((name) => ROWS[name].install ?? installPeers))) install();
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, medians of ${runs}\n`);
console.log("| Row | What | Measured | Must reach | Aim for | Load |\n|---|---|---|---|---|---|");
for (const name of names) {
  for (const { what, value, from, must, aim } of await measureRow(ROWS[name])) {
    const measured = from ? `${from.map(shown).join(" ÷ ")} = ${shown(value)}` : shown(value);
    const bound = `${shown(must)}${value > must ? " (missed)" : ""}`;
    console.log(`| ${[name, what, measured, bound, shown(aim), loadavg()[0].toFixed(1)].join(" | ")} |`);
  }
}
