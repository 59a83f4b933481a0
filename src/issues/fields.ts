import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { type Place, Refusal } from "../types/refusal.js";

// What the tools and the routes both take.

const text = (most: number): z.ZodString => z.string().max(most, `longer than ${most} characters. Shorten it.`);
const filled = (most: number): z.ZodString => text(most).regex(/\S/, "empty. Give some text.");

export const idField = z.string().regex(/^[\w#-]{1,64}$/, "not an id. Copy one from a list or a mention.");
export const titleField = filled(200)
  .trim()
  .regex(/^\P{Cc}*$/u, "has a control character in it. Give one line of text.");
export const bodyField = text(64_000);
export const commentField = filled(16_000);
export const reasonField = filled(2_000);
export const partyField = z.strictObject({ type: z.enum(["user", "agent", "squad"]), id: idField });
export const dependenciesField = z.array(idField).max(100);
export const descriptionField = text(2_000);
export const instructionsField = text(16_000);

/** Lays the refusal of a look-up to the field that it was made for. */
export function forField<T>(place: Place | undefined, lookUp: Promise<T>): Promise<T> {
  return lookUp.catch((error: unknown) => {
    throw error instanceof Refusal ? new Refusal(error.code, error.message, place) : error;
  });
}

/** Refuses an edit that would overwrite someone else's. `expected` has fields as the editor last read them. */
export function checkUnchanged<Fields extends object>(noun: string, current: Fields, expected?: Partial<Fields>): void {
  for (const [name, value] of Object.entries(expected ?? {})) {
    if (value === undefined || isDeepStrictEqual(value, current[name as keyof Fields])) continue;
    const message = `Someone has changed this ${noun}'s ${name} since you read it. Read it again, then repeat your change.`;
    throw new Refusal("conflict", message, ["expected", name]);
  }
}
