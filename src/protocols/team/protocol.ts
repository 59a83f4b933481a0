import { offers } from "../../tools/policy.js";
import { paragraphs } from "../../types/text.js";
import { HOW_TO_ANSWER, HOW_TO_WORK } from "../finish-text.js";
import { finishTools } from "../finish-tools.js";
import type { Protocol } from "../protocol.js";
import { subagentTools } from "../subagent/tools.js";
import { planTools } from "./plan-tools.js";
import { askUser, talkTools } from "./talk-tools.js";
import { DELEGATION, SOLO, TEAMMATE } from "./text.js";

/** What a lead and its teammates follow. */
export const teamProtocol: Protocol = {
  tools({ job, member }) {
    if (job.setup.solo) return [...finishTools, askUser];
    return [
      ...finishTools,
      ...(offers(member.policy, "task") ? subagentTools : []),
      ...(member.role === "lead" ? [...planTools, askUser] : []),
      ...talkTools,
    ];
  },
  async briefing({ job: { setup }, member }) {
    if (member.role !== "lead") return paragraphs(TEAMMATE, HOW_TO_WORK);
    return paragraphs(SOLO, setup.inWords ? HOW_TO_ANSWER : HOW_TO_WORK, !setup.solo && DELEGATION);
  },
};
