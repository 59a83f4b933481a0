import { constants } from "node:os";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { withMuster } from "../open.js";
import type { RunningFlags } from "./flags.js";
import { begin, type Work } from "./work.js";

/** What `run`, `resume` and `continue` share: settle trust, run here or in the background, and set the exit code. */
export async function launch(cli: Cli, given: RunningFlags, work: Work): Promise<void> {
  const flags = { ...given };
  if (flags.trust === undefined && cli.canAsk && !flags.json && !flags.server) {
    const { askForTrust } = await import("./ask-trust.js");
    const answer = await askForTrust(cli, flags);
    if (answer === "interrupted") {
      process.exitCode = 128 + constants.signals.SIGINT;
      return;
    }
    if (answer === "declined") flags.trust = false;
  }

  if (flags.detach && flags.server) {
    const { id } = await withMuster(cli, flags, async (muster) => (await begin(muster, work)).job);
    return flags.json ? cli.out.json({ id }) : cli.out.line(`Job ${id} runs on the server.`);
  }
  try {
    const run = flags.detach
      ? (await import("./detach.js")).runDetached
      : (await import("./foreground.js")).runInForeground;
    process.exitCode = await run(cli, flags, work);
  } catch (error) {
    // A server's caller has neither of these ways out.
    if (!(error instanceof Refusal) || flags.server) throw error;
    if (error.code === "untrusted") {
      throw new Refusal(error.code, `${error.message}\nOr answer for one job, with --trust or --no-trust.`);
    }
    if (error.code !== "no_model") throw error;
    const { offerAgents } = await import("./offer-agents.js");
    throw offerAgents(error, cli.env);
  }
}
