import fc from "fast-check";
import { expect, test } from "vitest";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import type { TaskStatus } from "../../types/task.js";
import { checkName } from "../commands/create.js";
import { firstStuck, measureChains } from "./graph.js";
import { type Move, readiness, TRANSITIONS, transition } from "./transitions.js";

fc.configureGlobal({ seed: 1, numRuns: 300 });

const graphs = fc
  .integer({ min: 1, max: 8 })
  .chain((size) => fc.array(fc.uniqueArray(fc.nat(size - 1), { maxLength: 3 }), { minLength: size, maxLength: size }));
const acyclic = graphs.map((edges) => edges.map((ons, node) => ons.filter((on) => on > node)));

test("a chain is one longer than the longest that depends on it", () => {
  fc.assert(
    fc.property(acyclic, (edges) => {
      const chain = (node: number): number =>
        1 + Math.max(0, ...edges.map((ons, dependent) => (ons.includes(node) ? chain(dependent) : 0)));
      expect(measureChains(edges)).toEqual({ chains: edges.map((_, node) => chain(node)) });
    }),
  );
});

test("a cycle is found whenever there is one, and is a real path", () => {
  fc.assert(
    fc.property(graphs, (edges) => {
      const measured = measureChains(edges);
      const walks = (node: number, steps: number): boolean =>
        steps === 0 || (edges[node] ?? []).some((on) => walks(on, steps - 1));
      expect("cycle" in measured).toBe(edges.some((_, node) => walks(node, edges.length)));
      if (!("cycle" in measured)) return;
      const { cycle } = measured;
      expect(cycle.at(-1)).toBe(cycle[0]);
      for (const [index, node] of cycle.slice(0, -1).entries()) expect(edges[node]).toContain(cycle[index + 1]);
    }),
  );
});

test("a node that must wait for another is stuck only if that one needs it", () => {
  fc.assert(
    fc.property(acyclic, fc.nat(), fc.nat(), (edges, one, other) => {
      const [waiter, awaited] = [one % edges.length, other % edges.length];
      const needsWaiter = (node: number): boolean => node === waiter || (edges[node] ?? []).some(needsWaiter);
      const stuck = firstStuck(edges, (node, done) => node !== waiter || done.has(awaited));
      expect(stuck).toBe(needsWaiter(awaited) ? waiter : null);
    }),
  );
});

test("takes a chain of 20,000", () => {
  const edges = Array.from({ length: 20_000 }, (_, node) => (node === 0 ? [] : [node - 1]));
  expect(measureChains(edges)).toHaveProperty("chains.0", 20_000);
  expect(firstStuck(edges, () => true)).toBeNull();
});

test("only a person's continue leaves cancelled, and only a claim starts work", () => {
  const moves = Object.keys(TRANSITIONS) as Move[];
  expect(moves.filter((move) => transition("cancelled", move))).toEqual(["continue"]);
  expect(moves.filter((move) => TRANSITIONS[move].to === "in_progress")).toEqual(["claim"]);
  for (const status of ["completed", "failed"] as const) {
    const back = moves
      .flatMap((move) => transition(status, move) ?? [])
      .filter(({ to }) => /pending|claimable/.test(to));
    expect(back.map(({ renews }) => renews)).toEqual([true, true]);
  }
});

test("a task is claimable only once every dependency is completed", () => {
  const status = fc.constantFrom<TaskStatus>("pending", "in_progress", "completed", "stale", "failed", "cancelled");
  fc.assert(
    fc.property(fc.array(status, { maxLength: 3 }), (statuses) => {
      expect(readiness(statuses) === "claimable").toBe(statuses.every((each) => each === "completed"));
      expect(readiness([...statuses, "failed"])).toBe("blocked");
    }),
  );
});

test("a name is refused, or is the same name in any case and normal form", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 6 }), (given) => {
      let name: string;
      try {
        name = checkName(given);
      } catch (error) {
        return void expect(error).toBeInstanceOf(Refusal);
      }
      expect(checkName(name.normalize("NFD"))).toBe(name);
      expect([nameKey(name.toUpperCase()), nameKey(name.toLowerCase())]).toEqual([nameKey(name), nameKey(name)]);
    }),
  );
});

test.each(["", " ", "ROOT", "*", "a\nb", "a\0", "a\u202e", "\ud800", "a.Review", "x".repeat(65)])(
  "refuses %j",
  (name) => {
    expect(() => checkName(name)).toThrow(Refusal);
  },
);
