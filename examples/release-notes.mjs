// A graph of plain functions: durable, resumable and checked, with no model at all.
// It writes in the current directory, which may be any git repository: node PATH/TO/examples/release-notes.mjs
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openMuster } from "muster-agents";

const muster = await openMuster({
  runners: {
    collect({ dir }) {
      const subjects = execFileSync("git", ["log", "-20", "--format=%s"], { cwd: dir, encoding: "utf8" });
      return { summary: "Read the latest commits.", output: subjects.trim().split("\n") };
    },
    async render({ dir, inputs }) {
      const items = inputs.commits.output.map((subject) => `- ${subject}\n`);
      await writeFile(join(dir, "RELEASE_NOTES.md"), `# Release notes\n\n${items.join("")}`);
      return { summary: `Listed ${items.length} commits.`, paths: ["RELEASE_NOTES.md"], no_changes: true };
    },
  },
});

try {
  const job = await muster.start({
    plan: {
      goal: "Write release notes.",
      lead: false,
      members: [
        {
          name: "commits",
          profile: "collect",
          goal: "Collect the subjects of the latest commits.",
          roots: [],
          criteria: ["The newest comes first."],
          output_schema: { type: "array", items: { type: "string" } },
        },
        {
          name: "notes",
          profile: "render",
          goal: "Write them to RELEASE_NOTES.md.",
          depends_on: ["commits"],
          roots: ["RELEASE_NOTES.md"],
          checks: ["grep -q '^- ' RELEASE_NOTES.md"],
        },
      ],
    },
  });
  for await (const event of job.events()) {
    if (event.type === "delivery.judged") console.log(`${event.task}: ${event.verdict}. ${event.summary}`);
  }
  process.exitCode = (await job.result()).status === "completed" ? 0 : 1;
} finally {
  await muster.close();
}
