import { z } from "zod";

/** One line, such as a name or an id. Unlike free text it is fit for a plain column, a header or a log. */
export const lineSchema = z
  .string()
  .trim()
  .min(1, "empty. Give some text.")
  .max(200)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "has a control character in it. Give one line of text.");

export const projectField = lineSchema.optional().describe("A project's id or name. Optional when there is only one.");

export const timeSchema = z.number().describe("Milliseconds since the epoch.");

/** The reply of a command that has nothing to report. */
export const doneSchema = z.object({}).meta({ id: "Done" });
