// An agent with a tool of your own, and a result that must fit a schema. It uses the model in your settings.
// Run it in a project: node PATH/TO/examples/triage.mjs
import { openMuster } from "muster-agents";

const tickets = { 17: "Logging in hangs when the password holds a quote." };

const muster = await openMuster({
  tools: {
    read_ticket: {
      description: "Read a support ticket.",
      inputSchema: { type: "object", properties: { id: { type: "number" } }, required: ["id"] },
      effect: "read",
      execute: ({ id }) => tickets[id] ?? `There is no ticket ${id}.`,
    },
  },
});

try {
  const job = await muster.start({
    goal: "Read ticket 17, find the code that it is about, and rate its severity. Change nothing.",
    outputSchema: {
      type: "object",
      properties: { severity: { enum: ["low", "medium", "high"] }, file: { type: "string" } },
      required: ["severity", "file"],
    },
    maxTokens: 200_000,
  });
  const { status, output } = await job.result();
  console.log(status, JSON.stringify(output));
  process.exitCode = status === "completed" ? 0 : 1;
} finally {
  await muster.close();
}
