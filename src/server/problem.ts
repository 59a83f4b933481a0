import { STATUS_CODES } from "node:http";
import { z } from "zod";
import type { Refusal } from "../types/refusal.js";

export const PROBLEM_TYPE = "application/problem+json";

export const problemSchema = z
  .object({
    title: z.string(),
    status: z.number(),
    code: z.string().describe("Stable, for programs to match on."),
    detail: z.string().describe("What happened, and what to do next."),
    place: z
      .array(z.union([z.string(), z.number()]))
      .optional()
      .describe("The path to the field at fault."),
  })
  .meta({ id: "Problem" });

export type Problem = z.infer<typeof problemSchema>;

/** Any other refusal is a 422: the request was understood, and cannot be carried out as it stands. */
const CODES: Record<number, string[]> = {
  400: ["bad_request"],
  401: ["unauthorized", "bad_signature"],
  403: ["forbidden", "bad_origin", "bad_host"],
  404: [
    "not_found",
    "job_deferred",
    "unknown_job",
    "unknown_task",
    "unknown_member",
    "unknown_approval",
    "unknown_turn",
  ],
  409: [
    ...[
      "conflict",
      "already_created",
      "already_decided",
      "already_finished",
      "archived",
      "disabled",
      "downstream_busy",
    ],
    ...[
      "git_busy",
      "job_ending",
      "job_finished",
      "job_on_issue",
      "job_unfinished",
      "last_owner",
      "not_revisable",
      "parent_finished",
      "work_open",
    ],
  ],
  413: ["body_too_large"],
  415: ["bad_media_type"],
  500: ["internal_error"],
  503: ["closed", "forge_unavailable", "store_unavailable"],
};

export function problemResponse({ code, message, place }: Refusal): Response {
  const status = Number(Object.entries(CODES).find(([, codes]) => codes.includes(code))?.[0] ?? 422);
  const problem: Problem = { title: STATUS_CODES[status] ?? "", status, code, detail: message, place: place?.slice() };
  const headers = { "content-type": PROBLEM_TYPE, ...(status === 401 && { "www-authenticate": "Bearer" }) };
  return new Response(JSON.stringify(problem), { status, headers });
}
