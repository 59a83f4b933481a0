import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { PLANTS } from "./planted-bugs.mjs";

// Shows that the simulator can fail: each planted bug must break the invariant that it is aimed at.

const simulate = fileURLToPath(new URL("simulate.mjs", import.meta.url));

for (const [name, { breaks }] of Object.entries(PLANTS)) {
  const args = [simulate, "--plant", name, "--seeds", "2000", "--failures", "1"];
  const { stdout, stderr } = spawnSync(process.execPath, args, { env: {}, encoding: "utf8" });
  const failure = /^Seed .*/m.exec(stdout)?.[0] ?? "";
  const isCaught = breaks.test(failure);
  console.log(
    isCaught ? `caught  ${name}. ${failure}` : `MISSED  ${name}. ${failure || stderr || "All seeds passed."}`,
  );
  if (!isCaught) process.exitCode = 1;
}
