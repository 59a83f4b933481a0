import { FoldVertical, ShieldCheck, Square, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Job, Reply } from "../../src/server/wire";
import { api } from "../api/client";
import { isOver } from "../job/phase";
import { ActionButton, Button, tell, useAction } from "../ui/actions";
import { Fold, Scroller } from "../ui/display";
import { plain } from "../ui/format";
import { Output } from "../ui/output";
import { Status } from "../ui/status";
import { type Message, MessageBox } from "./message-box";
import { PlanSwitch } from "./plan-switch";
import { useStored } from "./use-stored";

type CheckRuns = Reply<"POST /jobs/{id}/check">["checks"];

/** Text that starts with `@` and no member's name, such as a path, is for the lead as it stands. */
function addressed(text: string, members: string[]): { to?: string; text: string } {
  const to = members
    .filter((name) => text.toLowerCase().startsWith(`@${name.toLowerCase()}`) && /\s/.test(text[name.length + 1] ?? ""))
    .sort((left, right) => right.length - left.length)[0];
  return to === undefined ? { text } : { to, text: text.slice(to.length + 1).trimStart() };
}

function Checked({ runs, close }: { runs: CheckRuns; close(): void }): ReactNode {
  return (
    <section aria-label="Checks" className="card flex items-start bg-panel p-1">
      <Scroller className="max-h-[35dvh] min-w-0 flex-1">
        {runs.length === 0 && (
          <p className="px-2 py-1">This job has no checks. Set some in the project's muster.yaml.</p>
        )}
        {runs.map(({ command, passed, output }) => {
          const line = (
            <>
              <Status state={passed ? "passed" : "failed"} />
              <span className="truncate font-mono text-xs">{plain(command)}</span>
            </>
          );
          return (
            <Fold key={command} line={line} startsOpen={!passed}>
              <Output text={output} />
            </Fold>
          );
        })}
      </Scroller>
      <Button look="quiet" aria-label="Close the checks" onClick={close}>
        <X />
      </Button>
    </section>
  );
}

export function Composer({ job, onSent }: { job: Job; onSent(): void }): ReactNode {
  const { id, planning = false } = job;
  const [chosen, choose] = useStored<boolean | null>(`plan ${id}`, null);
  const [runs, setRuns] = useState<CheckRuns>();
  const isWorking = !isOver(job.status) && !job.paused;
  const members = job.members
    .filter(({ role, status }) => role === "teammate" || (role !== "lead" && status === "working"))
    .map(({ name }) => name);
  const question = job.approvals.find(({ status, tool }) => status === "pending" && tool === "ask_user");
  const interrupt = useAction(() => api("POST /jobs/{id}/interrupt", { id }));
  const check = useAction(async () => {
    setRuns(undefined);
    setRuns((await api("POST /jobs/{id}/check", { id })).checks);
  });

  async function send({ text, attach }: Message, key: string): Promise<void> {
    const body = { ...addressed(text, members), attach, planFirst: chosen ?? undefined };
    await api("POST /jobs/{id}/say", { id, body }, key);
    choose(null);
    setRuns(undefined);
    onSent();
  }

  async function compact(): Promise<void> {
    await api("POST /jobs/{id}/adjust", { id, body: { compact: true } });
    tell("The lead's history will be summarised before its next step.");
  }

  const hint = question ? "Answer the question" : isWorking ? "Add something for its next step" : "Say what to do next";
  return (
    <>
      {runs && <Checked runs={runs} close={() => setRuns(undefined)} />}
      <MessageBox
        name={id}
        placeholder={members.length > 0 ? `${hint}, or start with @ for a teammate` : hint}
        members={members}
        answers={question?.id}
        settings={() => chosen}
        send={send}
        onEscape={isWorking ? interrupt.mutate : undefined}
      >
        <PlanSwitch isOn={chosen ?? planning} set={(isOn) => choose(isOn === planning ? null : isOn)} />
        <Button look="quiet" title="Run the job's checks now" disabled={check.isPending} onClick={() => check.mutate()}>
          {check.isPending ? <Status bare state="running" /> : <ShieldCheck />}{" "}
          <span className="max-sm:sr-only">Run checks</span>
        </Button>
        <ActionButton look="quiet" title="Summarise the lead's history, to make room" act={compact}>
          <FoldVertical /> <span className="max-sm:sr-only">Compact</span>
        </ActionButton>
        <span className="flex-1" />
        {isWorking && (
          <Button title="Cut the step short, and wait for you (Esc)" onClick={() => interrupt.mutate()}>
            <Square /> Interrupt
          </Button>
        )}
      </MessageBox>
    </>
  );
}
