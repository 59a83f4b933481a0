import { offers } from "../../tools/policy.js";
import { paragraphs } from "../../types/text.js";
import { HOW_TO_ANSWER, HOW_TO_CONVERSE, HOW_TO_WORK } from "../finish-text.js";
import { finishTools } from "../finish-tools.js";
import type { Protocol } from "../protocol.js";
import { subagentTools } from "../subagent/tools.js";
import { planTools } from "./plan-tools.js";
import { proposePlan } from "./propose-plan.js";
import { askUser, talkTools } from "./talk-tools.js";
import { DELEGATION, SOLO, TEAMMATE } from "./text.js";

/** What a lead and its teammates follow. */
export const teamProtocol: Protocol = {
  tools({ job, member }) {
    const toPerson = job.setup.planning === undefined ? [askUser] : [askUser, proposePlan];
    if (job.setup.solo) return [...finishTools, ...toPerson];
    return [
      ...finishTools,
      ...(offers(member.policy, "task") ? subagentTools : []),
      ...(member.role === "lead" ? [...planTools, ...toPerson] : []),
      ...talkTools,
    ];
  },
  async briefing({ job: { setup }, member }) {
    if (member.role !== "lead") return paragraphs(TEAMMATE, HOW_TO_WORK);
    const inWords = member.policy.roots.length > 0 ? HOW_TO_CONVERSE : HOW_TO_ANSWER;
    return paragraphs(SOLO, setup.inWords ? inWords : HOW_TO_WORK, !setup.solo && DELEGATION);
  },
};
