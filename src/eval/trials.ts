import { join } from "node:path";
import { textOf } from "../workspace/files.js";
import { digestOf } from "../workspace/paths.js";
import type { Config } from "./job.js";
import type { Outcome, Unfinished } from "./outcome.js";
import type { Source } from "./source.js";
import type { Case } from "./suite.js";

// An evaluation has no state of its own. A job's id follows from what it is asked, and its outcome is one file, so the
// same command finds again whatever an earlier one started or finished.

/** What decides which trials an evaluation has. */
export interface Design {
  cases: Case[];
  configs: Config[];
  repeat: number;
  /** Keeps these runs apart from the same ones under another label. */
  label?: string;
}

/** One case under one configuration, once. */
export interface Trial {
  subject: Case;
  config: Config;
  repeat: number;
  /** Stands for all that its job is asked. */
  key: string;
  /** Where its outcome is kept. It depends on the tests too, so new tests score the same job again. */
  file: string;
  outcome?: Outcome;
  reason?: string;
}

/** Case by case, so that a run which is cut short can still be compared. */
export function trialsOf(source: Source, { cases, configs, repeat, label = "" }: Design): Trial[] {
  return Array.from({ length: repeat }, (_, round) => round + 1).flatMap((repeat) =>
    cases.flatMap((subject) =>
      configs.map((config) => {
        const { name, base, goal, solution, tests, test } = subject;
        const options = { ...config.start, ...config.open, model: config.open.model ?? source.settings.model };
        // In a form that stays the same when a later release has more options.
        const way = [
          config.name,
          ...Object.entries(options)
            .filter(([, value]) => value !== undefined)
            .sort(),
        ];
        const key = digestOf(JSON.stringify([source.home, source.dir, label, name, base, goal, way, repeat]));
        const file = join(
          source.home,
          "evals",
          "outcomes",
          `${key}-${digestOf(JSON.stringify([solution, tests, test]))}`,
        );
        return { subject, config, repeat, key, file, outcome: outcomeIn(file) };
      }),
    ),
  );
}

export function outcomeIn(file: string): Outcome | undefined {
  try {
    return JSON.parse(textOf(`${file}.json`));
  } catch {
    return undefined;
  }
}

export const nameOf = ({ subject, config, repeat }: Trial): Omit<Unfinished, "reason"> => ({
  case: subject.name,
  config: config.name,
  repeat,
});

/** A job that broke is not counted, and the next of its trial starts afresh. */
export const jobIdOf = ({ key }: Trial, number: number): string => digestOf(`${key} ${number}`).slice(0, 12);
