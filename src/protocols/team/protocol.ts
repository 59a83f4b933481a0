import { paragraphs } from "../../nouns/text.js";
import { offers } from "../../tools/policy.js";
import { HOW_TO_WORK } from "../finish-text.js";
import { finishTools } from "../finish-tools.js";
import type { Protocol } from "../protocol.js";
import { profileList } from "../subagent/text.js";
import { subagentTools } from "../subagent/tools.js";
import { planTools } from "./plan-tools.js";
import { askUser, talkTools } from "./talk-tools.js";
import { LEAD, TEAMMATE } from "./text.js";

/** What a lead and its teammates follow. */
export const teamProtocol: Protocol = {
  tools: ({ member }) => [
    ...finishTools,
    ...(offers(member.policy, "task") ? subagentTools : []),
    ...(member.role === "lead" ? [...planTools, askUser] : []),
    ...talkTools,
  ],
  briefing: async ({ member, project }) =>
    paragraphs(member.role === "lead" ? LEAD : TEAMMATE, HOW_TO_WORK, profileList([...project.profiles.values()])),
};
