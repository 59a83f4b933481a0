import { expandVariables } from "../../config/variables.js";
import type { Environment } from "../../nouns/json.js";
import type { Profile } from "../../nouns/profile.js";
import type { Run } from "../runner.js";

/** What would let a program reach Muster's store or server. Provider keys stay: they are its login. */
const WITHHELD = /^MUSTER_(DATABASE_URL|\w*TOKEN)$/;

/** The environment of a program that does a member's work. */
export function environmentOf(run: Run, profile: Profile): Environment {
  const inherited = Object.entries(run.env).filter(([name]) => !WITHHELD.test(name));
  const own = Object.entries(profile.env ?? {}).map(([name, value]) => [name, expandVariables(value, run.env)]);
  return {
    ...Object.fromEntries(inherited),
    PWD: run.dir,
    MUSTER_JOB: run.jobId,
    MUSTER_MEMBER: run.member,
    ...Object.fromEntries(own),
  };
}
