import { expect } from "vitest";
import type { JobStatus } from "../../src/types/status.js";
import { type cliProject, eventsIn } from "../support/cli.js";
import type { Fleet } from "./fleet.js";
import { NOTE, outputOf } from "./workload.js";

export type Project = Awaited<ReturnType<typeof cliProject>>;

/** Holds a job that has ended to the promises, from its record, its log, its files and the model's requests. */
export async function audit(job: JobStatus, fleet: Fleet, { model, git, read }: Project) {
  const { id, tasks, members, runs } = job;
  const stream = await fleet.request(`/jobs/${id}/events`);
  const events = eventsIn(stream.match(/(?<=^data: ).*/gm)?.join("\n") ?? "");
  const about = `job ${id}: ${JSON.stringify(tasks.map(({ failure }) => failure))}`;

  const accepted = tasks.map(({ name, status, deliveries }) => [
    name,
    status,
    deliveries.filter(({ verdict }) => verdict === "accepted").length,
  ]);
  expect(accepted, about).toEqual(["root", "first", "second", "last"].map((name) => [name, "completed", 1]));
  expect(
    events.map(({ seq }) => seq),
    about,
  ).toEqual(Array.from({ length: job.seq }, (_, index) => index + 1));
  expect(
    events.filter(({ type }) => type === "job.finished"),
    about,
  ).toHaveLength(1);

  const inputs = events.flatMap((event) => (event.type === "step.input" ? event.text : []));
  expect(inputs.join().split(NOTE), `${about}, the message`).toHaveLength(2);

  for (const { name } of members) {
    const own = events.filter((event) => "member" in event && event.member === name);
    const spans = own.flatMap(({ type }) => /^run\.(.)/.exec(type)?.[1] ?? []).join("");
    expect(spans, `${about}, the runs of ${name}`).toMatch(/^(se)+$/);

    // A call's id names the request that it answered, which must have held every reply before it.
    for (const [step, { parts }] of own.filter((event) => event.type === "step.reply").entries()) {
      const serial = /^c(\d+)/.exec(parts.find((part) => part.type === "call")?.id ?? "")?.[1];
      if (serial) expect(model.requests[Number(serial) - 1]?.step, `${about}, a reply of ${name}`).toBe(step);
    }
  }
  if (tasks.at(-1)?.roots.length) {
    expect(job.branch ? git("show", `${job.branch}:${outputOf(id)}`) : read(outputOf(id)), about).toBe(id);
  }
  return {
    lostRuns: runs.filter(({ finishReason }) => finishReason === "lost").length,
    replies: events.filter((event) => event.type === "step.reply" && event.usage).length,
  };
}
