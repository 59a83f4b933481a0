import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs `use` with a signal whose reason is the exit code that the shell expects. Asking twice exits at once,
 * which is no worse than any other crash.
 */
export async function interruptible<T>(use: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let firstAt = 0;

  function interrupt(name: (typeof SIGNALS)[number]): void {
    const code = 128 + constants.signals[name];
    // One Ctrl-C arrives twice when a wrapper such as npm passes on what the terminal already sent.
    if (controller.signal.aborted && Date.now() - firstAt > 500) process.exit(code);
    firstAt ||= Date.now();
    controller.abort(code);
  }

  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await use(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
