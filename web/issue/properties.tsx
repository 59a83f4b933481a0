import type { ReactNode } from "react";
import type { Issue, IssueStatus } from "../../src/server/wire";
import { BudgetFields, budgetOf } from "../jobs/budget-fields";
import { Button, useAction } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Facts } from "../ui/display";
import { cost, dollars, tokens } from "../ui/format";
import { Status } from "../ui/status";
import { changeIssue, StatusMenu } from "./controls";
import { AssigneeField, assigneeOf } from "./parties";

function IssueBudget({ issue, children }: { issue: Issue; children: ReactNode }): ReactNode {
  return (
    <FormDialog
      trigger={<Button>{children}</Button>}
      title={`Budget of #${issue.number}`}
      description="It covers every job on this issue and on its sub-issues."
      verb="Save"
      submit={(values) => changeIssue(issue.id, { budget: budgetOf(values) })}
    >
      <BudgetFields budget={issue.budget} />
    </FormDialog>
  );
}

function Assign({ issue, children }: { issue: Issue; children: ReactNode }): ReactNode {
  return (
    <FormDialog
      trigger={<Button>{children}</Button>}
      title={`Assign #${issue.number}`}
      verb="Assign"
      submit={(values) => changeIssue(issue.id, { assignee: assigneeOf(values) })}
    >
      <AssigneeField issue={issue} />
    </FormDialog>
  );
}

export function Properties({ issue }: { issue: Issue }): ReactNode {
  const moving = useAction((status: IssueStatus) => changeIssue(issue.id, { status }));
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
