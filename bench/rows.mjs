// What is measured. A row runs each of its sides, `[file, function, options]` under trials/, and works out its lines
// from their medians. `must` and `aim` are upper bounds.
import { homedir } from "node:os";
import { join } from "node:path";
import { AGENT_MODULES, installAgents } from "./peers.mjs";
import { STEPS } from "./shapes.mjs";
import { LLAMA_ROW } from "./trials/llama.mjs";

const CHAIN = { shape: "chain", size: 1000 };
const GRID = { shape: "grid", size: 160 };
const WAITS = ["approval", "directory"];

function ratio(what, sides, figure, must, aim) {
  const [over, under] = sides.map((side) => side[figure]);
  return { what, value: over / under, from: [over, under], must, aim };
}

/** The cost for each task of a large plan over that of a small one, as a chain and as a pool. */
function growth(label, [file, name], [small, large], figure) {
  const shapes = ["chain", "pool"];
  return {
    sides: shapes.flatMap((shape) => [large, small].map((size) => [file, name, { shape, size }])),
    lines: (...sides) =>
      shapes.map((shape, n) =>
        ratio(`${label}, ${shape} of ${large} ÷ of ${small}`, sides.slice(2 * n, 2 * n + 2), figure, 1.3, 1.1),
      ),
  };
}

function search(database) {
  return {
    install: () => {},
    needsPostgres: database === "PostgreSQL",
    sides: [10_000, 1000].map((size) => ["search", "issues", { size }]),
    lines: (...sides) => [
      ratio(`Time in ms to search 10,000 issues ÷ 1,000 on ${database}`, sides, "wallMs", 10, 2),
      ratio("The same in CPU ms", sides, "cpuMs", 10, 2),
    ],
  };
}

export const ROWS = {
  solo: {
    install: installAgents,
    offline: true,
    sides: [{ agent: "muster" }, { agent: "muster", flags: ["--solo"] }, { agent: "pi" }, { agent: "opencode" }].map(
      (options) => ["solo", "job", { ...options, installed: AGENT_MODULES }],
    ),
    lines: (muster, solo, pi, opencode) => [
      { what: "Requests of 30 that do more than extend the one before", value: muster.rewritten, must: 0 },
      { what: "The same with --solo", value: solo.rewritten, must: 0 },
      { what: "The same for pi", value: pi.rewritten },
      { what: "The same for OpenCode", value: opencode.rewritten },
      ratio("Bytes of the first request ÷ pi", [muster, pi], "bytes", 2.7, 2),
      ratio("The same with --solo ÷ pi", [solo, pi], "bytes", 1.4, 1),
      ratio("The same for OpenCode ÷ pi", [opencode, pi], "bytes"),
      ratio("Time in ms from start to the first request ÷ pi", [muster, pi], "startMs", 0.7, 0.4),
      ratio("The same for OpenCode ÷ pi", [opencode, pi], "startMs"),
      ratio("The same for Muster's first job in a new home ÷ pi's", [muster, pi], "firstStartMs", 0.7, 0.4),
      ratio("Time in ms for a read step ÷ OpenCode", [muster, opencode], "readMs", 0.25),
      ratio("The same ÷ pi", [muster, pi], "readMs", undefined, 1),
      ratio("Time in ms for a shell step ÷ OpenCode", [muster, opencode], "shellMs", 1, 0.3),
      ratio("The same ÷ pi", [muster, pi], "shellMs"),
    ],
  },
  large: {
    install: () => {},
    sides: [["large", "shellSteps", { files: 100_000 }]],
    lines: ({ stepMs, slowestMs, firstMs, firstEverMs, gitMs }) => [
      ratio(
        "Time in ms for a shell step among 100,000 files ÷ git status",
        [{ ms: stepMs }, { ms: gitMs }],
        "ms",
        2,
        1,
      ),
      { what: "The slowest of those steps, ms", value: slowestMs },
      { what: "A job's first shell step there, ms", value: firstMs },
      { what: "The first shell step of the first job, ms", value: firstEverMs },
    ],
  },
  worktree: {
    install: () => {},
    sides: [["worktree", "preparation", { cache: process.env.npm_config_cache ?? join(homedir(), ".npm") }]],
    lines: ({ readyMs, npmMs, files }) => [
      ratio("Time in ms until a worktree is ready ÷ npm ci", [{ ms: readyMs }, { ms: npmMs }], "ms", 0.25, 0.05),
      { what: "Files of its dependencies", value: files },
    ],
  },
  streaming: {
    install: () => {},
    sides: [
      ["chat", "terminalWords", {}],
      ["chat", "terminalWords", { elsewhere: true }],
      ["chat", "browserWords", {}],
    ],
    lines: (...sides) =>
      ["in the terminal", "in the terminal, from another process", "in the browser, from another process"].flatMap(
        (where, n) => [
          { what: `Delay in ms of a streamed word ${where}`, value: sides[n].medianMs, must: 100, aim: 30 },
          { what: "The same, at the 95th percentile", value: sides[n].slowMs, must: 100, aim: 30 },
        ],
      ),
  },
  keystroke: {
    install: () => {},
    sides: [200, 1].map((turns) => ["chat", "echo", { turns }]),
    lines: (...sides) => [ratio("Time in ms for a key's echo after 200 turns ÷ after one", sides, "ms", 1.3, 1)],
  },
  search: search("SQLite"),
  "search-postgres": search("PostgreSQL"),
  coordination: {
    sides: [
      ["program", "coordination", { members: 2, size: 2 }],
      ["program", "coordination", { members: 8, size: 32 }],
    ],
    lines: (two, many) => [
      { what: "Model calls by the lead of 2 members with 2 tasks", value: two.calls, must: 3 },
      { what: "Model calls by the lead of 8 members with 32 tasks", value: many.calls, must: 3 },
    ],
  },
  sqlite: {
    sides: [
      ["library", "graph", CHAIN],
      ["langgraph", "graph", CHAIN],
    ],
    lines: (...sides) => [
      ratio("CPU ms for a hand-off on SQLite ÷ LangGraph's functional API", sides, "cpuMs", 1, 0.5),
    ],
  },
  postgres: {
    needsPostgres: true,
    sides: [
      ["library", "graph", CHAIN],
      ["dbos", "chain", { size: CHAIN.size, unit: "workflow" }],
      ["dbos", "chain", { size: CHAIN.size, unit: "step" }],
    ],
    lines: (muster, workflows, steps) => [
      ratio("CPU ms for a hand-off on PostgreSQL ÷ DBOS, a workflow a task", [muster, workflows], "cpuMs", 0.6, 0.25),
      ratio("The same ÷ DBOS, a step a task", [muster, steps], "cpuMs"),
    ],
  },
  grid: {
    sides: [
      ["library", "graph", GRID],
      ["langgraph", "graph", GRID],
    ],
    lines: (muster, peer) => [
      { what: "Time ÷ critical path, 20 × 8 graph", value: muster.stretch, must: 1.1, aim: 1.03 },
      { what: "The same for LangGraph's functional API", value: peer.stretch },
    ],
  },
  agent: {
    sides: [
      ["library", "agent", { steps: STEPS }],
      ["langgraph", "agent", { steps: STEPS }],
      ["library", "agent", { steps: STEPS / 2 }],
    ],
    lines: (muster, peer, half) => [
      ratio(`CPU ms for a step of ${STEPS} ÷ LangGraph's createAgent`, [muster, peer], "cpuMs", 0.5, 0.2),
      { what: `Database after ${STEPS} steps, MB`, value: muster.megabytes, must: 2, aim: 1 },
      { what: `Database after ${STEPS / 2} steps, MB`, value: half.megabytes },
      { what: `LangGraph's database after ${STEPS} steps, MB`, value: peer.megabytes },
    ],
  },
  llama: LLAMA_ROW,
  scale: growth("Time in ms for a function task", ["library", "graph"], [1000, 10_000], "wallMs"),
  "plan-functions": growth("CPU ms for a function task", ["library", "graph"], [200, 2000], "cpuMs"),
  "plan-model": growth("CPU ms for a model's task through the CLI", ["program", "plan"], [200, 2000], "cpuMs"),
  "start-up": {
    sides: [{ command: "status" }, { command: "--help" }, {}].map((options) => ["program", "startUp", options]),
    lines: (status, help, peer) => [
      ratio("Time in ms for muster status ÷ importing LangGraph", [status, peer], "wallMs", 0.5, 0.25),
      ratio("Time in ms for muster --help ÷ importing LangGraph", [help, peer], "wallMs", 0.5, 0.25),
    ],
  },
  members: {
    sides: [["program", "members", { size: 200 }]],
    lines: ({ megabytes }) => [
      { what: "Peak memory with 200 live members, MB", value: megabytes, must: 500, aim: 250 },
    ],
  },
  idle: {
    sides: WAITS.map((waitsFor) => ["program", "idle", { size: 1000, waitsFor }]),
    lines: (...sides) =>
      sides.map(({ percent }, n) => ({
        what: `A server with 1,000 jobs waiting (${WAITS[n]}), % of a core`,
        value: percent,
        must: 2,
        aim: 0.5,
      })),
  },
};
