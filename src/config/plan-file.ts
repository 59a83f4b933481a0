import { type Place, Refusal } from "../types/refusal.js";
import { toDocument, validate } from "./document.js";
import { type Plan, planSchema } from "./plan.js";
import type { Limits } from "./settings.js";
import { readText } from "./text-file.js";

/** Reads a YAML or JSON plan. Its own refusals are placed already; `locate` places later ones as `file:line:col`. */
export async function readPlan(path: string, limits: Limits): Promise<{ plan: Plan; locate(place?: Place): string }> {
  const text = readText(path, limits.fileBytes);
  if (text === undefined) throw new Refusal("no_plan", `There is no plan file at ${path}. Check the path.`);
  const document = toDocument(text, path);
  return { plan: validate(document, planSchema, "bad_plan"), locate: document.locate };
}
