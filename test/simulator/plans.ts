import type { TaskRow } from "../../src/store/schema.js";
import { world } from "./world.js";

/** Some lie inside others, and a change under `auth` needs a review. */
export const PATHS = ["src", "src/deep", "docs", "auth"];
export const PROFILES = [undefined, undefined, undefined, "explorer", "careful"];

export function assignment() {
  const { random } = world;
  return {
    goal: "Work.",
    roots: random.chance(0.35) ? [] : [random.pick([...PATHS, "."])],
    criteria: ["It works."],
    ...(random.chance(0.2) && { checks: [random.pick(["check", "check", "deploy check"])] }),
    ...(random.chance(0.08) && { risk: "D3" as const }),
  };
}

export function attempts() {
  const { random } = world;
  const contenders = ["default", "default", "careful", "brief", "tally"];
  return {
    attempts: Array.from({ length: random.between(1, 4) }, () => random.pick(contenders)),
    pick: random.pick(["first", "review", "ask"] as const),
    checks: ["check"],
    plan: undefined,
  };
}

export function escalation() {
  const { random } = world;
  const escalate = Array.from({ length: random.between(1, 2) }, () => random.pick(["default", "careful", "brief"]));
  return { escalate, ...(random.chance(0.6) && { profile: "brief" }) };
}

/** New members and pool tasks, which depend on each other and on what is there. */
export function team(existing: TaskRow[], most: number) {
  const { random } = world;
  const names = existing.filter(({ kind }) => kind === "team").map(({ name }) => name);
  const task = () => {
    const spec = { name: `t${world.mark()}`, depends_on: random.some(names, 0.35), ...assignment() };
    names.push(spec.name);
    return spec;
  };
  const members = Array.from({ length: random.between(1, most) }, () => ({
    ...task(),
    profile: random.pick([...PROFILES, "tally", ...(world.weather.escalates ? ["brief", "brief"] : [])]),
  }));
  if (random.chance(0.7)) return { members };
  return { members: [...members, { name: `m${world.mark()}` }], tasks: [task(), task()] };
}
