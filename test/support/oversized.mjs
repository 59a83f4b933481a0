import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_LIMITS } from "../../dist/config/defaults.js";
import { readPlan } from "../../dist/config/plan.js";
import { openMuster } from "../../dist/index.js";
import { readMentions } from "../../dist/issues/comments/mentions.js";
import { analyse } from "../../dist/tools/gate/shell-parts.js";

// Feeds the built program input past its limits, and input built to be slow. Prints what came of each.

const MIB = 2 ** 20;
const [dir, home] = [process.cwd(), process.env.MUSTER_HOME];
const work = { goal: "Work.", roots: [], criteria: ["Done."], profile: "work" };
const many = (count, more) =>
  Array.from({ length: count }, (_, index) => ({ name: `t${index}`, ...work, ...more?.(index) }));

function planFile(text) {
  writeFileSync(join(dir, "plan.yaml"), text);
  return readPlan(join(dir, "plan.yaml"), DEFAULT_LIMITS);
}

async function run(plan, { summary = "Done.", after } = {}) {
  const muster = await openMuster({ dir, home, runners: { work: () => ({ summary }) } });
  try {
    const job = await muster.start({ plan: { goal: "All.", lead: false, members: many(1), ...plan } });
    return await after?.(job);
  } finally {
    await muster.close();
  }
}

const aliases = Array.from({ length: 40 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);
const [link, pool] = ["[@a](mention://agent/a)", [{ name: "pool", profile: "work" }]];

const CASES = {
  limits: {
    tasks: () => run({ members: pool, tasks: many(20_001) }),
    members: () => run({ members: many(257) }),
    goal: () => run({ goal: "x".repeat(256 * 1024 + 1) }),
    message: () => run({}, { after: (job) => job.send("t0", "x".repeat(8001)) }),
    summary: () => run({}, { summary: "x".repeat(8001), after: async (job) => (await job.result()).status }),
    "plan file": () => planFile("#".repeat(8 * MIB + 1)),
    "settings file"() {
      writeFileSync(join(home, "config.yaml"), "#".repeat(8 * MIB + 1));
      return run({});
    },
  },
  plans: {
    cycle: () => run({ members: pool, tasks: many(20_000, (at) => ({ depends_on: [`t${(at + 1) % 20_000}`] })) }),
    aliases: () => planFile(`a0: &a0 [x]\n${aliases.join("\n")}`),
    "nested YAML": () => planFile(`goal: ${"[".repeat(MIB)}`),
    "nested JSON": () => planFile(`{"goal": ${"[".repeat(MIB)}${"]".repeat(MIB)}}`),
    "many faults": () => planFile(JSON.stringify({ goal: "All.", tasks: Array(50_000).fill({}) })),
  },
  texts: {
    brackets: () => readMentions(`${"[".repeat(15_900)}\n\n${link}`).length,
    emphasis: () => readMentions(`${"*a _b ".repeat(2600)}\n\n${link}`).length,
    quotations: () => readMentions(`${">".repeat(15_900)}\n\n${link}`).length,
    lists: () => readMentions(`${"- ".repeat(7900)}a\n\n${link}`).length,
    substitutions: () => analyse(`${"$(".repeat(30_000)}a${")".repeat(30_000)}`).unsure,
    evals: () => analyse(`${"eval ".repeat(5000)}a`).unsure,
    pipes: () => analyse("a | ".repeat(20_000).concat("a")).parts.length,
  },
};

for (const [name, attempt] of Object.entries(CASES[process.argv[2]])) {
  const outcome = await (async () => attempt())().catch((error) =>
    error.name === "Refusal" ? error.code : error.stack,
  );
  console.log(JSON.stringify([name, outcome]));
}
