import type { Request } from "./model.js";
import { complete, edit, GOAL, type Move, read, SCRIPT } from "./script.js";

export const ISSUE = {
  title: "Notes have no creation date",
  body: "Clients want to sort by age. Give every note a `createdAt`, as an ISO date.",
};

const VERSION = "npm pkg set version=1.1.0";

/** One member, whose second call the settings tell it to ask about. */
export const RELEASE_PLAN = {
  goal: "Prepare release 1.1.0.",
  lead: false,
  members: [
    { name: "release", goal: "Set the version to 1.1.0.", roots: ["."], checks: ["grep -q 1.1.0 package.json"] },
  ],
};

export const SETTINGS = {
  permissions: { allow: ["Bash(node --test *)", "Bash(grep *)"], ask: ["Bash(npm pkg *)"] },
};

const NOTES = "src/store/notes.js";
const DATED = "Every note now has `createdAt`, as an ISO date.";

function record(outcome: string, reason: string): Move {
  return { tool: "squad_record", args: { outcome, reason } };
}

function release(prompt: string): Move[] {
  const asking = [read("package.json"), { tool: "bash", args: { command: VERSION } }];
  const declined = { tool: "fail", args: { reason: "Setting the version was denied." } };
  const wasDenied = prompt.includes("and was denied");
  return [...asking, wasDenied ? declined : complete("The version is 1.1.0.", "package.json")];
}

function leader(prompt: string): Move[] {
  const coder = /\[@Coder\]\(mention:[^)]+\)/.exec(prompt)?.[0];
  if (prompt.includes(DATED)) {
    return [
      { tool: "issue_status", args: { status: "in_review" } },
      record("action", "Coder has delivered, so a person can review it."),
    ];
  }
  if (!prompt.includes(ISSUE.title) || !prompt.includes("assigned to you")) {
    return [record("no_action", "The demo's model is a script, and has no answer to this.")];
  }
  return [
    { tool: "issue_status", args: { status: "in_progress" } },
    { tool: "issue_comment", args: { body: `${coder} please add \`createdAt\` in \`${NOTES}\`.` } },
    record("action", "It is one change to the store, which is Coder's role."),
  ];
}

const CODER = [
  read(NOTES),
  edit(NOTES, "id: n + 1,", "id: n + 1, createdAt: new Date(Date.UTC(2026, 0, n + 1)).toISOString(),"),
  complete(DATED, NOTES),
];

/** The script of the terminal's demo, and the parts of those who join it in the web app. */
export function webScript({ member, step }: Request, prompt: string): Move | undefined {
  if (member === "release") return release(prompt)[step];
  if (member === "Triage") return leader(prompt)[step];
  if (member === "Coder") return prompt.includes(ISSUE.title) ? CODER[step] : undefined;
  if (member.endsWith(".review")) return { tool: "verdict", args: { accept: true, reason: "The script accepts it." } };
  return member !== "lead" || prompt.includes(GOAL) ? SCRIPT[member]?.[step] : undefined;
}
