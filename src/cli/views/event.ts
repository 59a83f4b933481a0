import type { JobEvent } from "../../types/event.js";
import { callsOf } from "../../types/transcript.js";
import { block, brief, type Line, type Span, spansOf, toned } from "../terminal/line.js";
import { briefCall, exactCall, isQuestion } from "./call.js";
import { clockTime, some } from "./figures.js";
import { pullNews } from "./pull-request.js";
import { NOT_CHECKED, stateOf, waitOf } from "./task.js";

/** `progress` is what happens to the work, `steps` adds a line for each input and result, `full` cuts nothing. */
export type Detail = "progress" | "steps" | "full";

const LONG_WAIT_MS = 60_000;
const NOT_TO_WAIT = "to go on sooner, press Ctrl-C, then use `muster resume` with --now or --model";

export function isLongWait(event: JobEvent): boolean {
  return (
    event.type === "run.ended" && event.waitingFor?.kind === "retry" && event.waitingFor.at - event.at > LONG_WAIT_MS
  );
}

export function eventLines(event: JobEvent, detail: Detail): Line[] {
  const full = detail === "full";

  function say(who: string, what: Line, text = ""): Line[] {
    const head: Span[] = [toned("dim", `${clockTime(event.at)} `), toned("strong", `${who}  `), ...spansOf(what)];
    if (!text.trim()) return [head];
    return full ? [head, ...block(text, "    ")] : [[...head, `: ${brief(text, 200)}`]];
  }
  function aside(who: string, what: Line, text = ""): Line[] {
    return detail === "progress" ? [] : say(who, what, text);
  }

  switch (event.type) {
    case "job.created":
      return say("job", `${event.jobId} started${runsOn(event.model)}`, event.goal);
    case "job.notice":
      return say("job", [toned("warn", "note: "), brief(event.text, 2000)]);
    case "job.paused":
      return say("job", toned("warn", `paused: it waits for ${waitOf(event.waitingFor)}`));
    case "job.resumed":
      return say("job", `${event.jobId} resumed`);
    case "job.finished":
      return aside("job", stateOf(event.status), event.summary ?? "");
    case "job.files":
      return say("job", `${event.turn ? `turn ${event.turn} ` : ""}${event.files ?? "redone"}`, some(event.paths));
    case "pull.updated":
      return say("job", pullNews(event));
    case "turn.started":
      return say("job", `turn ${event.turn} started`, event.text);
    case "message.attached":
      return say("user", `attached for ${event.to}`, some(event.files.map(({ name }) => name)));
    case "task.created":
      return (event.kind === "root" ? aside : say)(
        event.task,
        `created${event.dependsOn.length > 0 ? `, after ${some(event.dependsOn)}` : ""}`,
      );
    case "task.moved":
      return (event.status === "claimable" ? aside : say)(
        event.task,
        [stateOf(event.status), event.version > 1 ? ` (version ${event.version})` : ""],
        event.failure ? `${event.failure.code}: ${event.failure.message}` : event.reason,
      );
    case "task.amended":
      return say(event.task, "assignment amended");
    case "check.started":
      return aside(event.task, "check started", event.command);
    case "check.finished":
      return say(
        event.task,
        event.passed ? toned("good", "check passed") : toned("bad", "check failed"),
        event.command,
      );
    case "delivery.judged":
      if (event.verdict === "accepted") {
        return say(
          event.task,
          [`accepted (${event.risk}, `, event.checked ? "checked" : NOT_CHECKED, ")"],
          event.summary,
        );
      }
      return say(
        event.task,
        toned("bad", event.verdict === "revise" ? "sent back" : "rejected"),
        event.findings.join("\n"),
      );
    case "member.joined":
      return aside(event.member, `joined as ${event.profile}`);
    case "run.started":
      return aside(event.member, `woken (${event.trigger})`);
    case "run.ended":
      if (event.waitingFor && isLongWait(event)) {
        return [
          ...say(event.member, toned("warn", `waits for ${waitOf(event.waitingFor)}`)),
          ...say(event.member, NOT_TO_WAIT),
        ];
      }
      if (event.waitingFor) return say(event.member, `waits for ${waitOf(event.waitingFor)}`);
      return (event.finishReason === "lost" ? say : aside)(event.member, `run ended (${event.finishReason})`);
    case "message.sent":
      return say(event.from, `to ${event.to}`, event.text);
    case "approval.requested": {
      if (event.tool === "pick") return say("job", toned("warn", `asks you (approval ${event.id})`), event.reason);
      const what = isQuestion(event) ? "asks you" : `asks to use ${event.tool} (approval ${event.id})`;
      return [...say(event.member, toned("warn", what)), ...exactCall(event.args)];
    }
    case "approval.decided":
      return say(event.member, `approval ${event.id} ${event.status}`);
    case "step.input":
      return aside(event.member, "is told", event.text);
    case "step.reply":
      return event.parts.flatMap((part) => {
        if (part.type === "call") {
          if (full) return [...say(event.member, `calls ${part.name}`), ...exactCall(part.args)];
          return say(event.member, `calls ${briefCall(part.name, part.args)}`);
        }
        if (!part.text.trim()) return [];
        return part.type === "text" ? say(event.member, "says", part.text) : aside(event.member, "thinks", part.text);
      });
    case "step.result":
      return aside(
        event.member,
        event.isError ? toned("bad", `${event.tool} failed`) : `${event.tool} gave`,
        event.text,
      );
    case "step.activity":
      return say(event.member, `${brief(event.title)}${event.isError ? " failed" : ""}`, full ? event.output : "");
    case "step.summary":
      return aside(event.member, "older turns summarised", event.text);
  }
}

/** What each member is at, and which check each task is running. */
export interface Doing {
  members: Map<string, string>;
  tasks: Map<string, string>;
}

export function noteActivity({ members, tasks }: Doing, event: JobEvent): void {
  if (event.type === "run.started" || event.type === "step.result") members.set(event.member, "thinking");
  else if (event.type === "run.ended") members.delete(event.member);
  else if (event.type === "step.activity") members.set(event.member, brief(event.title));
  else if (event.type === "check.started") tasks.set(event.task, `checking: ${brief(event.command)}`);
  else if (event.type === "check.finished" || event.type === "task.moved") tasks.delete(event.task);
  else if (event.type === "step.reply") {
    const calls = callsOf(event).map((call) => briefCall(call.name, call.args));
    members.set(event.member, some(calls, 2) || "thinking");
  }
}

/** A model is always `provider/id`. Anything else names a runner. */
function runsOn(model: string | null): string {
  return model ? ` with the ${model.includes("/") ? "model" : "runner"} ${model}` : "";
}
