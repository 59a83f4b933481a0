/** Bugs to plant in a copy of the kernel, each with the invariant that has to catch it. */
export const PLANTS = {
  "no-fence": {
    file: "kernel/commands/runs.ts",
    find: "if (run.finishReason !== null || run.stop !== null) throw new RunOver(",
    put: 'if (run.finishReason !== "lost" && (run.finishReason ?? run.stop) !== null) throw new RunOver(',
    breaks: /only a live run writes|each call has one result|no model call is paid for twice/,
  },
  "unmet-dependency": {
    file: "kernel/commands/replan.ts",
    find: "for (const each of [task, ...downstream]) await reconsider(tx, each);",
    put: "await reconsider(tx, task);",
    breaks: /no task starts on an unmet dependency/,
  },
  "message-read-twice": {
    file: "kernel/commands/messages.ts",
    find: "for (const message of messages) tx.messages.update(",
    put: "for (const message of messages.slice(0, 1)) tx.messages.update(",
    breaks: /each message is consumed once/,
  },
  "lost-wake": {
    file: "kernel/commands/runs.ts",
    find: 'if (listens && (await hasMail(tx, member))) tx.wake(member, "message");',
    put: "",
    breaks: /nothing stalls in silence/,
  },
  "budget-ignored": {
    file: "kernel/commands/steps.ts",
    find: 'return standstill(tx.job, "step") ?? (',
    put: "return (",
    breaks: /budgets hold/,
  },
  "cancelled-revived": {
    file: "kernel/rules/transitions.ts",
    find: 'revise: { from: ["completed", "failed", "stale"]',
    put: 'revise: { from: ["completed", "failed", "stale", "cancelled"]',
    breaks: /cancelled stays cancelled/,
  },
  "every-attempt-lands": {
    file: "workspace/sites/isolated.ts",
    find: "if (isApart) return null;",
    put: "",
    breaks: /exactly one accepted attempt lands/,
  },
  "last-attempt-wins": {
    file: "protocols/attempts/candidates.ts",
    find: "(left.acceptedId ?? 0) - (right.acceptedId ?? 0)",
    put: "(right.acceptedId ?? 0) - (left.acceptedId ?? 0)",
    breaks: /exactly one accepted attempt lands/,
  },
  "context-kept": {
    file: "kernel/commands/escalation.ts",
    find: "keepFrom: tx.job.seq + 1, ",
    put: "",
    breaks: /the next contender has a fresh context/,
  },
  "permission-grows": {
    file: "kernel/commands/create.ts",
    find: "...snapshotOf(delegate),",
    put: '...snapshotOf(delegate), ...(role === "subagent" && { policy: { ...delegate.policy, roots: ["."] } }),',
    breaks: /no permission grows/,
  },
};
