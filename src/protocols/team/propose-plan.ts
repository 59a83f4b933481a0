import { z } from "zod";
import { setPlanning } from "../../kernel/commands/conversation.js";
import { defineJobTool } from "../../tools/job-tool.js";
import { PROPOSE_PLAN } from "./text.js";

const name = "propose_plan";

/** A plan is an approval like any other. Until one is given, the job's members have no roots. */
export const proposePlan = defineJobTool({
  name,
  description: PROPOSE_PLAN.tool,
  schema: z.object({ plan: z.string().min(1).describe(PROPOSE_PLAN.plan) }),
  async run({ plan }, call) {
    if (!(await call.act(async ({ job }) => job.setup.planning))) return call.commit(async () => PROPOSE_PLAN.needless);
    const access = [{ kind: "person" as const, reason: PROPOSE_PLAN.reason }];
    const [denial] = await call.permit([{ name, args: { plan }, access, ifDenied: PROPOSE_PLAN.denied }]);
    return call.commit(async (tx) => {
      if (denial) return { text: denial, isError: true };
      await setPlanning(tx, false);
      return PROPOSE_PLAN.approved;
    });
  },
});
