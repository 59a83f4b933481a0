import { expect, test } from "vitest";
import type { RunHandle } from "../runner.js";
import { environmentOf } from "./runner.js";

const profile = { name: "p", description: "", instructions: "", env: { COPY: `\${MUSTER_TOKEN:-none}` } };
const user = { MUSTER_TOKEN: "the user's", MUSTER_DATABASE_URL: "postgres://db", MUSTER_SERVER: "http://127.0.0.1:1" };
const given = { MUSTER_SERVER: user.MUSTER_SERVER, MUSTER_JOB: "j", MUSTER_MEMBER: "m", PWD: "/d" };
const of = (env: object) => environmentOf({ env, jobId: "j", member: "m", dir: "/d" } as RunHandle, profile);

test("the user's token and database reach no program, even through its profile", () => {
  expect(of(user)).toEqual({ ...given, COPY: "none" });
});

test("a run's own token takes the place of the user's", () => {
  expect(of({ ...user, MUSTER_RUN_TOKEN: "run" })).toEqual({ ...given, MUSTER_TOKEN: "run", COPY: "run" });
});
