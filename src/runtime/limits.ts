import type { JobLimits } from "../api.js";
import { Refusal } from "../types/refusal.js";

const NAMES = ["maxTokens", "maxCostUsd", "maxTimeMs", "maxRuns", "concurrency"] as const;

/** The limits that are set, and nothing else that the caller's object holds. */
export function checkLimits(given: JobLimits): JobLimits {
  const limits: JobLimits = {};
  for (const name of NAMES) {
    const value = given[name];
    if (value === undefined) continue;
    const isCount = name === "concurrency";
    if (!(isCount ? Number.isInteger(value) && value < 2 ** 31 : Number.isFinite(value)) || value <= 0) {
      throw new Refusal("bad_limit", `${name} is ${value}. Give a ${isCount ? "whole " : ""}number above 0.`);
    }
    limits[name] = value;
  }
  return limits;
}
