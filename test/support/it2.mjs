// A stand-in for `it2`, the command-line tool of iTerm2, with the commands that its manual lists. A pane is a shell
// whose output goes to a file. It is called as: node it2.mjs STATE_FOLDER session COMMAND ...
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, openSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const options = { session: { type: "string" }, vertical: { type: "boolean" }, force: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [state, group, command, text] = positionals;
const screen = join(state, `${values.session}.open`);
appendFileSync(join(state, "calls"), `${JSON.stringify(process.argv.slice(3))}\n`);

function fail(message) {
  process.stderr.write(`Error: ${message}\n`);
  process.exit(3);
}

if (group !== "session") fail(`No such command '${group}'.`);
if (!existsSync(screen)) fail(`Session '${values.session}' not found`);

if (command === "split") {
  const id = randomUUID().toUpperCase();
  writeFileSync(join(state, `${id}.open`), "");
  process.stdout.write(`Created new pane: ${id}\n`);
} else if (command === "run") {
  const output = openSync(screen, "a");
  spawn("/bin/sh", ["-c", text], { env: {}, detached: true, stdio: ["ignore", output, output] }).unref();
} else if (command === "close" && values.force) {
  renameSync(screen, join(state, `${values.session}.closed`));
} else fail(`No such command '${command}'.`);
