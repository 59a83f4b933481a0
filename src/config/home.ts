import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../types/json.js";

/** The folder of Muster's state and the user's settings: `home`, `$MUSTER_HOME`, or the platform's data folder. */
export function resolveHome(env: Environment, home?: string): string {
  const chosen = home || env.MUSTER_HOME;
  // A `~` arrives unexpanded from .env files and MCP clients' settings.
  if (chosen) return resolve(chosen.replace(/^~(?=$|\/)/, () => userFolder(env)));
  if (env.XDG_DATA_HOME && isAbsolute(env.XDG_DATA_HOME)) return join(env.XDG_DATA_HOME, "muster");
  if (process.platform === "darwin") return join(userFolder(env), "Library", "Application Support", "muster");
  return join(userFolder(env), ".local", "share", "muster");
}

export function userFolder(env: Environment): string {
  return env.HOME || homedir();
}
