import { z } from "zod";
import { PICK_MODES } from "../types/assignment.js";

const KINDS = "a model (provider/id), an outside agent or a profile";
const contender = z.string().regex(/\S/, `expected ${KINDS}.`);

export const attemptsSchema = z
  .union([z.int().positive(), z.array(contender).min(1)], {
    error: "expected a number above 0, or a list of contenders.",
  })
  .describe(`Those who get the whole goal at once. Each is ${KINDS}. A number uses the job's model so many times.`);

export const pickSchema = z
  .enum(PICK_MODES)
  .describe("Which attempt becomes the result: the first that is accepted (default), a reviewer's choice, or yours.");

export const escalateSchema = z
  .array(contender)
  .describe(`Who takes over a task that fails, in order. Each is ${KINDS}.`);
