import type { Profile } from "../../types/profile.js";
import type { Runner } from "../runner.js";

/** Runs a member as an outside agent, over the Agent Client Protocol. Its process lasts no longer than the run. */
export function acpRunner(profile: Profile): Runner {
  return {
    provider: profile.runner === "acp" ? `acp:${profile.name}` : profile.runner,
    async run(run) {
      // The two protocol libraries are slow to load, and most jobs need neither.
      const { Conversation } = await import("./conversation.js");
      const conversation = new Conversation(run, profile);
      try {
        for (let step = await run.nextStep(); step; step = await run.nextStep()) await conversation.take(step);
      } finally {
        await conversation.end();
      }
    },
  };
}
