import type { ReactNode } from "react";
import type { Issue, IssueStatus } from "../../src/server/wire";
import { Button, useAction } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Facts } from "../ui/display";
import { Field } from "../ui/fields";
import { cost, dollars, tokens } from "../ui/format";
import { Status } from "../ui/status";
import { changeIssue, moveIssue, StatusMenu } from "./controls";
import { changedOf, DraftNotes, useDraft } from "./draft";
import { AssigneeField, assigneeOf, keyOf } from "./parties";

function IssueBudget({ issue: { id, number, budget }, children }: { issue: Issue; children: ReactNode }): ReactNode {
  const draft = useDraft(`budget ${id}`, {
    maxTokens: String(budget.maxTokens ?? ""),
    maxCostUsd: String(budget.maxCostUsd ?? ""),
  });
  const limitOf = (text: string): number | null => (text ? Number(text) : null);
  const limits = { maxTokens: limitOf(draft.values.maxTokens), maxCostUsd: limitOf(draft.values.maxCostUsd) };
  return (
    <FormDialog
      trigger={<Button>{children}</Button>}
      title={`Budget of #${number}`}
      description="It covers every job on this issue and on its sub-issues. Empty a field to remove its limit."
      verb="Save"
      submit={() =>
        draft.send(
          async () =>
            draft.changed.length > 0 && changeIssue(id, { budget: changedOf(draft, limits), expected: { budget } }),
        )
      }
    >
      <div className="grid grid-cols-2 gap-3">
        <Field label="Token limit" type="number" min={1} {...draft.field("maxTokens")} />
        <Field label="Cost limit ($)" type="number" min={0} step="any" {...draft.field("maxCostUsd")} />
      </div>
      <DraftNotes draft={draft} labels={{ maxTokens: "token limit", maxCostUsd: "cost limit" }} />
    </FormDialog>
  );
}

function Assign({ issue, children }: { issue: Issue; children: ReactNode }): ReactNode {
  const draft = useDraft(`assignee ${issue.id}`, { assignee: keyOf(issue.assignee) });
  const change = {
    assignee: assigneeOf(draft.values.assignee),
    expected: { assignee: assigneeOf(draft.saved.assignee) },
  };
  return (
    <FormDialog
      trigger={<Button>{children}</Button>}
      title={`Assign #${issue.number}`}
      verb="Assign"
      submit={() => draft.send(() => changeIssue(issue.id, change))}
    >
      <AssigneeField current={issue.assignee} {...draft.field("assignee")} />
      <DraftNotes draft={draft} show={() => issue.assignee?.name ?? "Nobody"} />
    </FormDialog>
  );
}

export function Properties({ issue }: { issue: Issue }): ReactNode {
  const moving = useAction((status: IssueStatus) => moveIssue(issue, status));
  const { maxTokens, maxCostUsd } = issue.budget;
  const limits = [maxTokens && tokens(maxTokens), maxCostUsd && dollars(maxCostUsd)].filter(Boolean).join(", ");
  return (
    <Facts
      facts={{
        Status: (
          <StatusMenu
            move={moving.mutate}
            trigger={
              <Button>
                <span className="sr-only">Status:</span>
                <Status state={issue.status} />
              </Button>
            }
          />
        ),
        Assignee: (
          <Assign issue={issue}>
            {issue.assignee ? (
              <span className="max-w-36">
                <Named who={issue.assignee} />
              </span>
            ) : (
              "Assign"
            )}
          </Assign>
        ),
        Project: issue.projectName,
        Waits: issue.held && "for its dependencies",
        Branch: issue.branch && <span className="code">{issue.branch}</span>,
        Spent: cost(issue.usage),
        Budget:
          issue.canManage && !issue.parent ? (
            <IssueBudget issue={issue}>{limits || "Set a budget"}</IssueBudget>
          ) : (
            limits
          ),
      }}
    />
  );
}
