import fc from "fast-check";
import { expect, test } from "vitest";
import { fold, ownChanges, reverse } from "./changes.js";

const state = (blob: string | null) => (blob === null ? null : { blob, mode: "100644" });
const change = (path: string, before: string | null, after: string | null) => ({
  path,
  before: state(before),
  after: state(after),
});

const content = fc.constantFrom(null, "1", "2");
const moments = fc.array(fc.record({ a: content, b: content, c: content }), { minLength: 2 });
type Moment = Record<"a" | "b" | "c", string | null>;
const between = (from: Moment, to: Moment) =>
  (["a", "b", "c"] as const)
    .filter((path) => from[path] !== to[path])
    .map((path) => change(path, from[path], to[path]));

test("folding a history gives the difference between its ends, and its reverse cancels it", () => {
  const property = fc.property(moments, (history) => {
    const segments = history.slice(1).map((moment, at) => between(history[at] as Moment, moment));
    const net = fold(segments);
    expect(net).toEqual(between(history[0] as Moment, history.at(-1) as Moment));
    expect(fold([net, reverse(net)])).toEqual([]);
    expect(ownChanges(net, segments.flat())).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test("a parent owns what it did after its children, and all of a file that it changed before them", () => {
  const all = [
    change("child", null, "2"),
    change("after", "0", "2"),
    change("before", "0", "2"),
    change("own", "0", null),
  ];
  const passed = [
    change("child", null, "1"),
    change("child", "1", "2"),
    change("after", "0", "1"),
    change("before", "1", "2"),
  ];
  expect(ownChanges(all, passed)).toEqual([
    change("after", "1", "2"),
    change("before", "0", "2"),
    change("own", "0", null),
  ]);
});

test("a change of mode alone is a change", () => {
  const executable = { path: "a", before: state("1"), after: { blob: "1", mode: "100755" } };
  expect(fold([[executable]])).toEqual([executable]);
});
