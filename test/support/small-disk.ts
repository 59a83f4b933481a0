import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { available } from "./needs.js";

const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };
const [UNSHARE, ...PRIVATELY] = ["unshare", "--map-root-user", "--mount"];

export const hasSmallDisk = available(
  "a private mount namespace",
  spawnSync(UNSHARE, [...PRIVATELY, "true"], { env }).status === 0,
);

/** Puts a tmpfs over a folder, seen only by what runs under `wrapper`. A settings file there is carried over. */
export async function smallDisk(folder: string, megabytes = 96) {
  const script = `mount -t tmpfs -o size=${megabytes}m small "$0" && echo mounted && exec cat`;
  const holder = spawn(UNSHARE, [...PRIVATELY, "sh", "-c", script, folder], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const inside = (name: string) => join(`/proc/${holder.pid}/root`, folder, name);
  const settings = join(folder, "config.yaml");
  if (existsSync(settings)) writeFileSync(inside("config.yaml"), readFileSync(settings));

  return {
    inside,
    wrapper: ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"],
    fill: () =>
      expect(() => appendFileSync(inside("ballast"), Buffer.alloc((megabytes + 1) * 2 ** 20))).toThrow("ENOSPC"),
    free: () => rmSync(inside("ballast")),
  };
}
