import { posix } from "node:path";
import type { Change, FileState } from "../types/delivery.js";
import type { Files } from "../workspace/workplace/workplace.js";
import { isTest, type Touched } from "./risk.js";

/** For each manifest that holds more than tests, the part of it that says how they run. */
const TEST_SETTINGS: Record<string, (text: string) => string> = {
  "package.json": (text) => {
    const { scripts = {}, jest, mocha, ava, vitest } = JSON.parse(text);
    const tests = Object.entries(scripts).filter(([name]) => /^(pre|post)?test/.test(name));
    return JSON.stringify([tests, jest, mocha, ava, vitest]);
  },
  "pyproject.toml": (text) => sections(text, /^tool\.pytest/),
  "setup.cfg": (text) => sections(text, /^tool:pytest/),
};

function sections(text: string, name: RegExp): string {
  return String(text.split(/^\[/m).filter((section) => name.test(section)));
}

/** Looks into the files whose content bears on risk. */
export async function inspect(changes: Change[], files: Files): Promise<Touched[]> {
  const touched: Touched[] = [];
  for (const { path, before, after } of changes) {
    const name = posix.basename(path);
    const settingsOf = Object.hasOwn(TEST_SETTINGS, name) ? TEST_SETTINGS[name] : undefined;
    const settingsIn = async (state: FileState | null): Promise<string | undefined> => {
      const text = state ? new TextDecoder().decode(await files.read(state)) : "";
      try {
        return settingsOf?.(text);
      } catch {
        return text;
      }
    };
    touched.push({
      path,
      existed: before !== null,
      shrank: !!before && (!after || (isTest(path) && (await files.size(after)) < (await files.size(before)))),
      rewiresTests: !!before && !!settingsOf && (await settingsIn(before)) !== (await settingsIn(after)),
    });
  }
  return touched;
}
