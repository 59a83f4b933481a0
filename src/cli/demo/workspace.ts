import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { Environment } from "../../types/json.js";
import { quote } from "../views/next.js";
import { PROJECT } from "./project.js";

export interface DemoWorkspace {
  dir: string;
  env: Environment;
  /** What to type to reach the demo's own state. */
  program: string;
}

/** A fresh folder with the sample project, its own state, and an environment that holds nothing of the user's. */
export function createWorkspace(
  parent: string | undefined,
  modelUrl: string,
  outer: Environment,
  settings = {},
): DemoWorkspace {
  const top = realpathSync(mkdtempSync(join(parent ?? tmpdir(), "muster-demo-")));
  const [dir, home, user] = [join(top, "project"), join(top, "state"), join(top, "home")];
  for (const folder of [home, user]) mkdirSync(folder);
  for (const [path, content] of Object.entries(PROJECT)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  const providers = { demo: { api: "openai-chat", baseUrl: modelUrl } };
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ model: "demo/scripted", providers, ...settings }, null, 2));

  const { TERM, NO_COLOR, CI, PATH = "/usr/bin:/bin" } = outer;
  const env = { PATH: `${dirname(process.execPath)}:${PATH}`, HOME: user, MUSTER_HOME: home, TERM, NO_COLOR, CI };
  return { dir, env, program: `MUSTER_HOME=${quote(home)} ${howStarted()}` };
}

/** From a checkout, `muster` is not on the PATH. */
function howStarted(): string {
  const script = process.argv[1] ?? "muster";
  if (basename(script) === "muster" && !script.includes("node_modules")) return "muster";
  const nearby = relative(process.cwd(), script);
  return `node ${quote(nearby.length < script.length ? nearby : script)}`;
}
