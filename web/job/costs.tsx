import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job, Member } from "../../src/server/wire";
import { Meter } from "../ui/display";
import { dollars } from "../ui/format";
import { Status } from "../ui/status";
import { memberAddress } from "./addresses";

type Spending = Member & { steps: number; tokens: number; costUsd: number | null };

function spendingOf({ members, runs }: Job): Spending[] {
  const byName = new Map(
    members.map((member): [string, Spending] => [member.name, { ...member, steps: 0, tokens: 0, costUsd: null }]),
  );
  for (const run of runs) {
    const sum = byName.get(run.member);
    if (!sum) continue;
    sum.steps += run.steps;
    sum.tokens += run.tokens;
    if (run.costUsd !== null) sum.costUsd = (sum.costUsd ?? 0) + run.costUsd;
  }
  return [...byName.values()].sort((left, right) => right.tokens - left.tokens);
}

function Amounts({ tokens, costUsd }: Pick<Spending, "tokens" | "costUsd">): ReactNode {
  return (
    <>
      <td className="text-right">{tokens.toLocaleString("en")}</td>
      <td className="text-right">
        {costUsd === null ? <span className="font-normal text-dim">no price</span> : dollars(costUsd)}
      </td>
    </>
  );
}

export function Costs({ job }: { job: Job }): ReactNode {
  const spending = spendingOf(job);
  return (
    <table className="-mt-3 w-full table-fixed text-left tabular-nums **:[td,th]:py-2 [&_tr]:border-b">
      <thead className="text-dim text-xs **:font-normal">
        <tr>
          <th className="max-sm:w-2/5">Member</th>
          <th className="text-right">Steps</th>
          <th className="text-right">Tokens</th>
          <th className="text-right">Cost</th>
          <th className="w-2/5 pl-8 max-sm:hidden">Share of tokens</th>
        </tr>
      </thead>
      <tbody>
        {spending.map((member) => (
          <tr key={member.name}>
            <th scope="row" className="font-normal">
              <span className="flex items-center gap-2">
                <Status bare state={member.status} />
                <Link href={memberAddress(job.id, member.name)} className="link truncate">
                  {member.name}
                </Link>
              </span>
              <span className="block truncate pl-5.5 text-dim text-xs">{member.model ?? member.runner}</span>
            </th>
            <td className="text-right">{member.steps}</td>
            <Amounts {...member} />
            <td className="pl-8 max-sm:hidden">
              <Meter part={member.tokens} whole={job.usage.tokens} className="w-full" />
            </td>
          </tr>
        ))}
      </tbody>
      <tfoot className="font-semibold">
        <tr>
          <th scope="row" className="font-semibold">
            Total
          </th>
          <td className="text-right">{spending.reduce((sum, { steps }) => sum + steps, 0)}</td>
          <Amounts {...job.usage} />
        </tr>
      </tfoot>
    </table>
  );
}
