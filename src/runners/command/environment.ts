import { expandVariables } from "../../config/environment.js";
import type { Environment } from "../../types/json.js";
import type { Profile } from "../../types/profile.js";
import { messageOf } from "../../types/refusal.js";
import { type Run, RunFault } from "../runner.js";

/** What would let a program reach Muster's store or server as the user. Provider keys stay: they are its login. */
const WITHHELD = /^MUSTER_(DATABASE_URL|\w*TOKEN)$/;

/** The environment of a program that does a member's work. The only token in it is that of its own run. */
export function environmentOf(run: Run, profile: Profile): Environment {
  const env = {
    ...Object.fromEntries(Object.entries(run.env).filter(([name]) => !WITHHELD.test(name))),
    ...(run.env.MUSTER_RUN_TOKEN && { MUSTER_TOKEN: run.env.MUSTER_RUN_TOKEN }),
    PWD: run.dir,
    MUSTER_JOB: run.jobId,
    MUSTER_MEMBER: run.member,
  };
  try {
    const own = Object.entries(profile.env ?? {}).map(([name, value]) => [name, expandVariables(value, env)]);
    return { ...env, ...Object.fromEntries(own) };
  } catch (error) {
    const message = `In the env of the profile "${profile.name}", ${messageOf(error)} Then resume the job.`;
    throw new RunFault(message, { kind: "person" });
  }
}
