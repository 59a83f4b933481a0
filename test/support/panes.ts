import { spawnSync } from "node:child_process";
import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { putFiles } from "./folders.js";

type Env = Record<string, string>;

/** Gives `env` a tmux socket of the test's own, and ends the server on it afterwards. */
export function ownTmux(env: Env) {
  // A socket's path has to be short.
  env.TMUX_TMPDIR = mkdtempSync("/tmp/muster-tmux-");
  const bare = { ...env };
  // The other backends' tests also run where tmux is not installed, and see no panes there.
  const tmux = (...args: string[]) => spawnSync("tmux", args, { env: bare, encoding: "utf8" }).stdout?.trimEnd() ?? "";
  onTestFinished(() => {
    tmux("kill-server");
    rmSync(bare.TMUX_TMPDIR as string, { recursive: true, force: true });
  });
  const panes = () =>
    tmux("list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{pane_title}")
      .split("\n")
      .filter(Boolean)
      .map((line) => {
        const [id = "", pid, ...title] = line.split(" ");
        return { id, pid: Number(pid), title: title.join(" ") };
      });
  return {
    tmux,
    panes,
    titles: () => panes().map(({ title }) => title),
    pane: (title: string) => panes().find((pane) => pane.title === title) ?? { id: "none", pid: 0, title },
    /** Starts a session of the person's own, and makes `env` that of a shell in it. */
    enter() {
      const format = "#{socket_path},#{pid},0 #{pane_id}";
      const made = tmux("new-session", "-d", "-x", "200", "-y", "50", "-P", "-F", format, "sleep", "600");
      [env.TMUX = "", env.TMUX_PANE = ""] = made.split(" ");
      tmux("select-pane", "-t", env.TMUX_PANE, "-T", "mine");
    },
  };
}

/** Makes `env` that of a shell in iTerm2, whose `it2` is the stand-in. */
export function standInIterm(env: Env, top: string) {
  const state = join(top, "iterm");
  const script = fileURLToPath(new URL("./it2.mjs", import.meta.url));
  putFiles(state, { "MINE.open": "", "bin/it2": `#!/bin/sh\nexec node '${script}' '${state}' "$@"\n` });
  chmodSync(join(state, "bin/it2"), 0o755);
  Object.assign(env, { ITERM_SESSION_ID: "w0t0p0:MINE", PATH: `${join(state, "bin")}:${env.PATH}` });
  const screens = () =>
    readdirSync(state)
      .filter((name) => name.endsWith(".open"))
      .map((name) => readFileSync(join(state, name), "utf8"));
  return { screens, titles: () => screens().map((text) => /\]0;([^\p{Cc}]*)/u.exec(text)?.[1] ?? "mine") };
}

/** A promise that the test settles. */
export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
