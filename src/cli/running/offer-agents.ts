import { findAgents } from "../../runners/acp/presets.js";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";

/** Adds the ways to go on without a model. It only names agents: none starts until a person says so. */
export function offerAgents(noModel: Refusal, env: Environment): Refusal {
  const found = findAgents(env).filter((agent) => agent.found);
  const offer =
    found.length > 0
      ? [
          "Or use an agent that is installed here, under your own login, by adding one of:",
          ...found.map(({ runner, title }) => `  --runner ${runner.padEnd(8)}  # ${title}`),
        ]
      : ["No outside agent was found either; muster doctor says how to add one."];
  return new Refusal(noModel.code, [noModel.message, ...offer, "To try Muster with no key: muster demo"].join("\n"));
}
