import type { LiveJob, LiveMuster } from "../../api.js";
import { Refusal } from "../../types/refusal.js";
import { type Cli, interruptible } from "../cli.js";
import { withMuster } from "../open.js";
import type { StartFlags } from "../running/work.js";
import type { Chat } from "./chat.js";

export interface ChatFlags extends StartFlags {
  continue?: boolean;
}

/** What is settled when a job starts. */
const FIXED = {
  solo: "--solo",
  readOnly: "--read-only",
  profile: "--profile",
  runner: "--runner",
  isolation: "--isolation",
};
/** `--continue` looks this far back for a conversation. */
const JOBS_SEARCHED = 200;

/** Holds a conversation until the person leaves, and gives the exit code. `suggest` fills the editor between turns. */
export function runChat(cli: Cli, flags: ChatFlags, id?: string, suggest?: () => string | undefined): Promise<number> {
  const fixed = Object.entries(FIXED).find(([key]) => flags[key as keyof typeof FIXED] !== undefined);
  if (fixed && (id !== undefined || flags.continue)) {
    throw new Refusal(
      "bad_usage",
      `${fixed[1]} is settled when a conversation starts. Leave it out, or start a new one.`,
    );
  }
  return interruptible((interrupted) =>
    withMuster(cli, flags, async (muster) => {
      const job = id === undefined ? flags.continue && (await newest(muster)) : await jobNamed(muster, id);
      const open = async (chat: Chat): Promise<void> => (job ? chat.reopen(job, { replay: cli.canAsk }) : undefined);
      if (!cli.canAsk) return (await import("./piped.js")).chatPiped(cli, flags, muster, { open, interrupted });
      return (await import("./terminal/app.js")).chatOnTerminal(cli, flags, muster, { open, interrupted, suggest });
    }),
  );
}

async function jobNamed(muster: LiveMuster, id: string): Promise<LiveJob> {
  if (!/\s/.test(id)) return muster.job(id);
  throw new Refusal("bad_usage", "muster chat takes a job's id, not a message. Start it with none, and then type.");
}

/** The project's newest conversation, or if it has had none, its newest job. */
async function newest(muster: LiveMuster): Promise<LiveJob> {
  const jobs = await muster.jobs({ limit: JOBS_SEARCHED });
  const found = jobs.find(({ conversation }) => conversation) ?? jobs[0];
  if (found) return muster.job(found.id);
  throw new Refusal("no_job", "This project has had no conversation yet. Start one with `muster chat`.");
}
