import { contenderOf, pickOf } from "../../types/attempts.js";
import type { Delivery } from "../../types/delivery.js";
import type { JobStatus, TaskRecord } from "../../types/status.js";
import { table } from "../terminal/layout.js";
import { block, type Line, toned } from "../terminal/line.js";
import { pendingOf, requestLines } from "./call.js";
import { spending } from "./figures.js";
import { section } from "./status.js";
import { checkLine, NOT_CHECKED, stateOf, taskRow, waitOf } from "./task.js";

const OUTPUT_LINES = 30;
const VERDICTS = {
  accepted: toned("good", "accepted"),
  revise: toned("warn", "sent back"),
  rejected: toned("bad", "rejected"),
};

function field(label: string, values: readonly string[]): Line[] {
  const lines = values.flatMap((value) => block(value, ""));
  return lines.map((line, at) => [toned("dim", `  ${(at === 0 ? label : "").padEnd(10)}`), line]);
}

function deliveryLines(delivery: Delivery, index: number): Line[] {
  const { version, verdict, risk, riskReasons, review } = delivery;
  const inputs = Object.entries(delivery.inputs).map(([name, at]) => `${name}, version ${at}`);
  return [
    "",
    [
      toned("strong", `Delivery ${index + 1}`),
      ` (version ${version}): `,
      VERDICTS[verdict],
      ...(verdict === "accepted" ? [", ", delivery.checked ? "checked" : NOT_CHECKED] : []),
    ],
    ...field("Claim", [delivery.summary]),
    ...field("Built on", inputs),
    ...field("Picked", delivery.picked ? [`${delivery.picked.task}. ${delivery.picked.reason}`] : []),
    ...field("Changed", delivery.changedPaths.length > 0 ? delivery.changedPaths : ["nothing"]),
    ...field("Skipped", delivery.skipped),
    ...field("Risk", [risk, ...riskReasons]),
    ...delivery.checks.flatMap((check): Line[] => [
      [toned("dim", "  Check     "), ...checkLine(check), toned("dim", `, set by the ${check.setBy}`)],
      // A failed check's output is among the findings.
      ...(check.passed || delivery.findings.length > 0 ? [] : block(check.output, " ".repeat(14)).slice(-OUTPUT_LINES)),
    ]),
    ...(delivery.rechecks ?? []).map(
      (check): Line => [toned("dim", "  Again     "), ...checkLine(check), toned("dim", `, of ${check.task}`)],
    ),
    ...field("Review", review ? [`${review.accept ? "accepted" : "refused"}: ${review.reason}`] : []),
    ...field("Findings", delivery.findings),
  ];
}

export function whyLines(status: JobStatus, task: TaskRecord): Line[] {
  const { waitingFor, failure } = task;
  const picked = pickOf(status);
  const names = new Set([...task.dependsOn, ...(waitingFor?.kind === "children" ? waitingFor.tasks : [])]);
  const related = status.tasks.filter((other) => names.has(other.name)).map((other) => taskRow(status, other));
  const requests = pendingOf(status).filter((approval) => approval.task === task.name);
  return [
    [
      toned("strong", `${task.name}  `),
      stateOf(task.status),
      status.files ? `, and the job was ${status.files}` : "",
      toned("dim", `  version ${task.version}, ${spending(task.usage)}`),
    ],
    ...field("Waits for", waitingFor ? [waitOf(waitingFor)] : []),
    ...field("Failure", failure ? [`${failure.code}: ${failure.message}`] : []),
    ...field("Cancelled", task.cancelReason ? [task.cancelReason] : []),
    ...field("Goal", [task.goal]),
    ...field("Owner", task.owner ? [task.owner] : []),
    ...field("Runs as", task.apart ? [contenderOf(status, task)] : []),
    ...field(
      "Picked",
      task.apart && picked ? [picked.task === task.name ? `Yes. ${picked.reason}` : `No, ${picked.task} was.`] : [],
    ),
    ...field("Writes in", task.roots.length > 0 ? task.roots : ["nothing: it is read-only"]),
    ...field("Criteria", task.criteria),
    ...field("Checks", task.checks),
    ...section("Needs you", requests.flatMap(requestLines)),
    ...section("Depends on", table(related, "  ")),
    ...task.deliveries.flatMap(deliveryLines),
  ];
}
