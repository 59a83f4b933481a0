import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** Whether tests that need `what` can run. A skip is named, and in CI it is a failure. */
export function available(what: string, present: boolean) {
  if (present) return true;
  if (process.env.CI) throw new Error(`${what} is missing, and CI skips nothing.`);
  process.stderr.write(`Skipping the tests that need ${what}.\n`);
  return false;
}

/** Looks where the tests' own PATH does. */
export function hasProgram(name: string) {
  const folders = [dirname(process.execPath), "/usr/bin", "/bin"];
  return available(
    name,
    folders.some((folder) => existsSync(join(folder, name))),
  );
}
