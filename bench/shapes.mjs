// The work that every side is given.

export const RESULT = "r".repeat(200);

export const STEPS = 200;
export const toolResult = (page) => `page ${page} `.padEnd(2048, "lorem ipsum ");

const nameOf = (index) => `t${index}`;

/** A task is `{ name, after, ms }`: what it waits for, and how long it takes. */
export const SHAPES = {
  chain: (size) =>
    Array.from({ length: size }, (_, n) => ({ name: nameOf(n), after: n ? [nameOf(n - 1)] : [], ms: 0 })),
  pool: (size) => Array.from({ length: size }, (_, n) => ({ name: nameOf(n), after: [], ms: 0 })),
  /** Layers of eight. Each task takes 10 to 100 ms, and waits for two of the layer before. */
  grid(size) {
    let seed = 1;
    return Array.from({ length: size }, (_, n) => {
      seed = (seed * 48_271) % 2_147_483_647;
      const above = n - 8 - (n % 8);
      const after = above < 0 ? [] : [n % 8, (n + 1) % 8].map((lane) => nameOf(above + lane));
      return { name: nameOf(n), after, ms: 10 + (seed % 91) };
    });
  },
};

export function criticalPathMs(tasks) {
  const ends = new Map();
  for (const { name, after, ms } of tasks) ends.set(name, ms + Math.max(0, ...after.map((each) => ends.get(each))));
  return Math.max(...ends.values());
}

/** The tasks as a plan with no lead, for a pool of eight members. */
export function planOf(tasks, profile) {
  return {
    goal: "Do every task.",
    lead: false,
    members: Array.from({ length: 8 }, (_, n) => ({ name: `member${n}`, profile })),
    tasks: tasks.map(({ name, after }) => ({ name, ...assignment(), depends_on: after })),
  };
}

export function assignment() {
  return { goal: "Report a result.", roots: [], criteria: ["It has a summary."] };
}
