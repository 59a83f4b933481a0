import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { PROGRAM, until } from "./cli.js";

interface Place {
  top: string;
  dir: string;
  env: Record<string, string>;
}

/** Runs the built program in a real terminal: a tmux server of the test's own. It prints `EXIT n` at the end. */
export function inTerminal({ top, dir, env }: Place, args: string[], { columns = 100, rows = 30, name = "tmux" } = {}) {
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(top, name), ...words], { env, encoding: "utf8" });
  const shell = ["/bin/sh", "-c", 'trap : INT; unset TMUX; "$@"; echo "EXIT $?"; exec cat', "sh"];
  const size = ["-x", String(columns), "-y", String(rows)];
  tmux("new-session", "-d", ...size, "-c", dir, ...shell, process.execPath, PROGRAM, ...args);
  onTestFinished(() => {
    // A hang-up would let the program save its state into a folder that is being removed.
    for (const pid of tmux("set", "-s", "exit-empty", "off", ";", "list-panes", "-aF", "#{pane_pid}").split("\n")) {
      if (pid) process.kill(-Number(pid), "SIGKILL");
    }
    tmux("kill-server");
  });

  const capture = (...flags: string[]) => tmux("capture-pane", "-p", ...flags);
  return {
    screen: () => capture(),
    /** The screen with its scrollback; with `-e`, also its colours. */
    all: (...flags: string[]) => capture("-J", "-S", "-", ...flags),
    shows: (text: string | RegExp) => until(() => expect(capture("-J", "-S", "-")).toMatch(text)),
    keys: (...keys: string[]) => void tmux("send-keys", ...keys),
    tmux,
    /** As a terminal does it: marked as a paste, if the program has asked for that. */
    paste(text: string) {
      writeFileSync(join(top, "paste"), text);
      tmux("load-buffer", join(top, "paste"), ";", "paste-buffer", "-p");
    },
  };
}
