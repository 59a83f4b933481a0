import { expect, test } from "vitest";
import { listsOf } from "./catalog.js";
import { CATALOG } from "./catalog-text.js";

const profiles = (count: number) =>
  Array.from({ length: count }, (_, n) => ({ name: `p${n}`, description: "Does 前 work. ".repeat(20) }));
const skills = (count: number) =>
  profiles(count).map((each) => ({ ...each, path: "/s/SKILL.md", folder: "/s", forModel: true, forPerson: true }));

test("the texts", () => {
  expect(Object.values(CATALOG).map((text) => (typeof text === "string" ? text : text(2)))).toMatchSnapshot();
});

test.each([
  [500, 500, 128_000],
  [3, 500, 128_000],
  [500, 0, 128_000],
  [500, 500, 8000],
  [500, 500, 1_000_000],
])("%i profiles and %i skills fill 2%% of a window of %i, and no more", (many, more, window) => {
  const lists = listsOf({ profiles: profiles(many), skills: skills(more) }, window);
  const spare = window * 0.02 * 4 - Buffer.byteLength(lists.profiles + lists.skills);
  expect(spare).toBeGreaterThanOrEqual(0);
  expect(spare).toBeLessThan(200);

  const text = `${lists.profiles}\n${lists.skills}`;
  const left = [...text.matchAll(/And (\d+) more/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  expect([(text.match(/^- /gm)?.length ?? 0) + left, lists.isCut]).toEqual([many + more, true]);
});

test("lists that fit are whole", () => {
  expect(listsOf({ profiles: [{ name: "a", description: "One\ntwo." }], skills: [] }, 8000)).toEqual({
    profiles: "Profiles:\n- a: One two.",
    skills: "",
    isCut: false,
  });
});
