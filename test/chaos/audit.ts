import { expect } from "vitest";
import type { JobStatus } from "../../src/types/status.js";
import { type cliProject, eventsIn } from "../support/cli.js";
import type { Fleet } from "./fleet.js";
import { NOTE, outputOf, RACE } from "./workload.js";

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
  const turns = job.conversation ? 2 : 1;
  if (job.goal === RACE) {
    const winners = accepted.slice(1).filter(([, status]) => status === "completed");
    const landed = git("show", `${job.branch}:${outputOf(id)}`);
    expect([accepted[0], winners.some(([name]) => name === landed)], about).toEqual([["root", "completed", 1], true]);
  } else {
    const names = job.conversation ? ["root"] : ["root", "first", "second", "last"];
    expect(accepted, about).toEqual(names.map((name) => [name, "completed", turns]));
  }
  expect(
    events.map(({ seq }) => seq),
    about,
  ).toEqual(Array.from({ length: job.seq }, (_, index) => index + 1));
  expect(
    events.filter(({ type }) => type === "job.finished"),
    about,
  ).toHaveLength(turns);

  const inputs = events.flatMap((event) => (event.type === "step.input" ? event.text : []));
  if (job.goal !== RACE) expect(inputs.join().split(NOTE), `${about}, the message`).toHaveLength(2);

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
  if (job.goal !== RACE && tasks.at(-1)?.roots.length) {
    expect(job.branch ? git("show", `${job.branch}:${outputOf(id)}`) : read(outputOf(id)), about).toBe(id);
  }
  return {
    lostRuns: runs.filter(({ finishReason }) => finishReason === "lost").length,
    replies: events.filter((event) => event.type === "step.reply" && event.usage).length,
  };
}
