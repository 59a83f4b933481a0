import { verdict } from "../../acceptance/review.js";
import { REVIEWER } from "../../acceptance/review-text.js";
import { paragraphs } from "../../types/text.js";
import { HOW_TO_WORK } from "../finish-text.js";
import { finishTools } from "../finish-tools.js";
import type { Protocol } from "../protocol.js";
import { SUBAGENT } from "./text.js";

export const subagentProtocol: Protocol = {
  tools: () => finishTools,
  briefing: async () => paragraphs(SUBAGENT, HOW_TO_WORK),
};

/** A reviewer is a subagent of acceptance, whose one result is its verdict. */
export const reviewProtocol: Protocol = {
  tools: () => [verdict],
  briefing: async () => REVIEWER,
  reminder: () => "Words alone decide nothing. Call verdict.",
};
