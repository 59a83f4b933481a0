import { ArrowDown, X } from "lucide-react";
import { type ReactNode, useCallback, useMemo, useState, useSyncExternalStore } from "react";
import { flushSync } from "react-dom";
import type { Event, Job } from "../../src/server/wire";
import { useLog, useRead } from "../api/queries";
import { TurnDiff } from "../diff/job-diff";
import { canSteer, isOver, isRequest, stateOfJob, waitOf } from "../job/phase";
import { JobPull } from "../job/pull-request";
import { ApprovalCard } from "../needs/approval-card";
import { Button } from "../ui/actions";
import { Scroller } from "../ui/display";
import { cost, plain } from "../ui/format";
import { Section, setParam, useParam } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Background } from "./background";
import { Composer } from "./composer";
import { historyOf } from "./entries";
import { EntryView } from "./entry";
import { LiveReply } from "./live-reply";
import { Team } from "./team";
import { pathsOf, TurnEndView } from "./turn-end";
import { useFollowing } from "./use-following";

/** A long conversation opens with this many of its newest entries, and shows as many again on request. */
const STRETCH = 150;
const COLUMN = "mx-auto w-full max-w-3xl px-3 md:px-6";

const wide = matchMedia("(min-width: 80rem)");
function onWidthChange(listener: () => void): () => void {
  wide.addEventListener("change", listener);
  return () => wide.removeEventListener("change", listener);
}

/** What the lead is doing, or why it is not. A request for approval has a card that says so. */
function Activity({ job, check }: { job: Job; check?: string }): ReactNode {
  const wait = job.paused ?? job.tasks.find(({ kind }) => kind === "root")?.waitingFor;
  const doing = check ? `Running the check ${plain(check)}` : "Working";
  return (
    <p role="status" className="flex gap-2 px-1 py-1 text-dim empty:p-0">
      {!isOver(job.status) && !(wait && isRequest(wait)) && (
        <>
          <Status bare state={wait && !job.paused ? "waiting" : stateOfJob(job)} />
          <span className="min-w-0">{wait ? (wait.kind === "person" ? wait.reason : waitOf(wait)) : doing}</span>
          <span aria-hidden className="ml-auto shrink-0 text-xs tabular-nums leading-5">
            {job.usage.tokens > 0 && `${cost(job.usage)} in all`}
          </span>
        </>
      )}
    </p>
  );
}

function Turns({ job, lead, events }: { job: Job; lead: string; events: Event[] }): ReactNode {
  const { entries, settled, seq, check } = useMemo(
    () => historyOf(events, lead, job.approvals),
    [events, lead, job.approvals],
  );
  const [first, setFirst] = useState(() => Math.max(0, entries.length - STRETCH));
  const { scroller, isAway, toEnd } = useFollowing();
  const isWide = useSyncExternalStore(onWidthChange, () => wide.matches);
  const role = useRead("GET /me", {}).data?.role;
  const [named] = useParam("turn");
  const showDiff = useCallback((turn: number | null) => setParam("turn", String(turn ?? "none")), []);

  const root = job.tasks.find(({ kind }) => kind === "root");
  const deliveries = new Map(root?.deliveries.map((delivery) => [delivery.version, delivery]));
  const ends = entries.filter((entry) => entry.kind === "end");
  const changing = ends.filter((end) => pathsOf(end, deliveries.get(end.turn)).length > 0);
  // A wide screen has room for the newest changes without being asked.
  const opened = named ? changing.find(({ turn }) => turn === Number(named)) : isWide ? changing.at(-1) : undefined;
  const since = events.findLast(({ type }) => type === "turn.started")?.at ?? 0;

  function showEarlier(): void {
    const box = scroller.current;
    if (!box) return;
    const fromEnd = box.scrollHeight - box.scrollTop;
    flushSync(() => setFirst(Math.max(0, first - STRETCH)));
    box.scrollTop = box.scrollHeight - fromEnd;
    box.focus();
  }

  function onSent(): void {
    setParam("turn", "");
    toEnd();
  }

  return (
    <div className="flex min-h-0 flex-1">
      <div className="flex min-w-0 flex-1 flex-col">
        <Scroller ref={scroller} className="flex-1">
          <div className={`${COLUMN} py-3`}>
            {first > 0 && (
              <div className="text-center">
                <Button onClick={showEarlier}>Show earlier</Button>
              </div>
            )}
            <div role="log" aria-label="Conversation">
              {entries
                .slice(first)
                .map(({ key, ...entry }) =>
                  entry.kind === "end" ? (
                    <TurnEndView
                      key={key}
                      {...entry}
                      jobId={job.id}
                      delivery={deliveries.get(entry.turn)}
                      canRedo={entry.canRedo && !job.branch}
                      mayUndo={job.canManage && role !== "member"}
                      diff={entry.turn === opened?.turn ? (isWide ? "beside" : "below") : undefined}
                      showDiff={showDiff}
                    />
                  ) : (
                    <EntryView key={key} {...entry} jobId={job.id} />
                  ),
                )}
            </div>
            <LiveReply jobId={job.id} member={lead} settled={settled} seq={seq} />
            <div className="flex flex-col gap-2 *:first:mt-2">
              {job.approvals
                .filter(({ status }) => status === "pending")
                .map((approval) => (
                  <ApprovalCard key={approval.id} job={job} approval={approval} />
                ))}
            </div>
            <Activity job={job} check={check} />
          </div>
        </Scroller>
        <div className={`${COLUMN} relative flex flex-col gap-2 pb-3`}>
          {isAway && (
            <div className="absolute bottom-full mb-2 self-center rounded-md shadow-md">
              <Button onClick={toEnd}>
                <ArrowDown /> Latest
              </Button>
            </div>
          )}
          <Team job={job} since={since} />
          <Background job={job} />
          <JobPull job={job} />
          {canSteer(job) ? (
            <Composer job={job} onSent={onSent} />
          ) : (
            <p className="card bg-panel p-3 text-dim">
              {job.canManage
                ? "This turn on the issue has ended. A comment there starts the next."
                : "Whoever started the job, or an admin, can write here."}
            </p>
          )}
        </div>
      </div>
      {isWide && opened && (
        <Scroller className="w-[44%] border-l px-4 py-3">
          <Section
            title={`Changes of turn ${opened.turn}`}
            actions={
              <Button look="quiet" aria-label="Close the changes" onClick={() => showDiff(null)}>
                <X />
              </Button>
            }
          >
            {opened.isUndone && <p className="text-dim">These changes have been undone.</p>}
            <TurnDiff key={opened.turn} jobId={job.id} turn={opened.turn} />
          </Section>
        </Scroller>
      )}
    </div>
  );
}

export function Conversation({ job }: { job: Job }): ReactNode {
  const log = useLog(job.id, { steps: "lead" });
  const lead = job.members.find(({ role }) => role === "lead");
  if (!lead) return <Empty title="This job has no lead to talk with" />;
  return <Loaded query={log}>{(events) => <Turns job={job} lead={lead.name} events={events} />}</Loaded>;
}
