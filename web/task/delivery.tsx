import type { ReactNode } from "react";
import type { Delivery } from "../../src/server/wire";
import { Fold, Tag } from "../ui/display";
import { duration, firstLine, plain } from "../ui/format";
import { Markdown } from "../ui/markdown";
import { Arguments, Output } from "../ui/output";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";

const SET_BY = { person: "a person", delegator: "whoever delegated the task", author: "the author of the work" };

const RISKS = {
  D1: "Low: it changed nothing itself",
  D2: "Medium: it changes files",
  D3: "High: it needs an independent review",
};

export function RiskTag({ risk }: { risk: Delivery["risk"] }): ReactNode {
  return <Tag title={RISKS[risk]}>Risk {risk}</Tag>;
}

export function CheckLine({ check }: { check: Delivery["checks"][number] }): ReactNode {
  const line = (
    <>
      <Status bare state={check.passed ? "passed" : "failed"} />
      <span className="truncate font-mono text-xs">{plain(check.command)}</span>
      {check.failedBefore && <Tag title="It also fails on your files without this job's changes">Already failed</Tag>}
      <span className="ml-auto text-dim text-xs">{duration(check.durationMs)}</span>
    </>
  );
  return (
    <Fold line={line}>
      <p className="text-dim text-xs">
        Set by {SET_BY[check.setBy]}. {check.exitCode === null ? "It did not finish." : `Exit code ${check.exitCode}.`}
      </p>
      <Output text={check.output} />
    </Fold>
  );
}

function Part({ name, lines, isCode }: { name: string; lines: string[]; isCode?: boolean }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <div>
      <p className="text-dim text-xs">{name}</p>
      <p className={isCode ? "code" : "whitespace-pre-wrap"}>{plain(lines.join("\n"))}</p>
    </div>
  );
}

/** What the author said, and beside it what the host found. */
export function DeliveryCard({ delivery, number }: { delivery: Delivery; number: number }): ReactNode {
  const { verdict, checked, risk, summary, findings, checks, review, inputs, output, picked } = delivery;
  return (
    <div className="card flex min-w-0 flex-col gap-2 p-3">
      <p className="flex justify-between gap-2 text-dim text-xs">
        Delivery {number}, of version {delivery.version} <Ago at={delivery.at} />
      </p>
      <div className="flex flex-wrap items-center gap-x-3">
        <Status state={verdict} />
        {verdict === "accepted" && <Status state={checked ? "checked" : "unchecked"} />}
        <RiskTag risk={risk} />
      </div>
      <Markdown text={summary} />
      {output !== undefined && <Arguments args={output} />}
      {findings.map((finding) => (
        <Fold key={finding} line={<span className="truncate text-warn">{firstLine(finding)}</span>}>
          <Output text={finding} />
        </Fold>
      ))}
      {checks.map((check) => (
        <CheckLine key={check.setBy + check.command} check={check} />
      ))}
      {delivery.rechecks?.map((check) => (
        <CheckLine key={check.task + check.command} check={{ ...check, command: `${check.task}: ${check.command}` }} />
      ))}
      <Part name="Review" lines={review ? [`${review.accept ? "Accepted" : "Not accepted"}: ${review.reason}`] : []} />
      <Part name="Picked" lines={picked ? [`${picked.task}. ${picked.reason}`] : []} />
      <Part name="Changed files" lines={delivery.changedPaths} isCode />
      <Part name="Skipped" lines={delivery.skipped} />
      <Part name="Built on" lines={Object.entries(inputs).map(([name, version]) => `${name} v${version}`)} />
      <Part name="Why this risk" lines={delivery.riskReasons} />
    </div>
  );
}
