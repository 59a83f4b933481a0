import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { available } from "../support/needs.js";

const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };
const [UNSHARE, ...PRIVATELY] = ["unshare", "--map-root-user", "--mount"];

export const hasSmallDisk = available(
  "a private mount namespace",
  spawnSync(UNSHARE, [...PRIVATELY, "true"], { env }).status === 0,
);

/** Puts a tmpfs over Muster's home, seen only by what runs under `wrapper`. The settings file is carried over. */
export async function smallDisk(home: string) {
  const script = 'mount -t tmpfs -o size=96m chaos "$0" && echo mounted && exec cat';
  const holder = spawn(UNSHARE, [...PRIVATELY, "sh", "-c", script, home], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const inside = (name: string) => join(`/proc/${holder.pid}/root`, home, name);
  writeFileSync(inside("config.yaml"), readFileSync(join(home, "config.yaml")));

  return {
    wrapper: ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"],
    fill: () => expect(() => appendFileSync(inside("ballast"), Buffer.alloc(97 * 2 ** 20))).toThrow("ENOSPC"),
    free: () => rmSync(inside("ballast")),
  };
}
