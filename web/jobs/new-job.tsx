import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Body } from "../../src/server/wire";
import { api } from "../api/client";
import { useRead } from "../api/queries";
import { AttemptFields, attemptsOf } from "../attempts/attempt-fields";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Checkbox, SelectField, TextField, type Values } from "../ui/fields";
import { BudgetFields, budgetOf } from "./budget-fields";
import { ProjectField, useProjects } from "./project-fields";

const ISOLATIONS = [
  ["shared", "The project's folder"],
  ["worktree", "A git worktree"],
] as const;

/** What `JobFields` holds, as the API takes it. */
export function settingsOf(values: Values): Omit<Body<"POST /conversations">, "goal"> {
  const { text, given } = values;
  return {
    project: given("project"),
    profile: given("profile"),
    checks: given("checks")?.split(/\s*\n\s*/),
    isolation: ISOLATIONS.find(([value]) => value === text("isolation"))?.[0],
    ...budgetOf(values),
  };
}

async function start(values: Values): Promise<void> {
  const pullRequest = values.given("pullRequest") !== undefined || undefined;
  const { id } = await api("POST /jobs", {
    body: { goal: values.text("goal"), pullRequest, ...settingsOf(values), ...attemptsOf(values) },
  });
  navigate(`/jobs/${id}`);
}

/** `goal` draws the field that says what to do, with a hint that names the model. */
export function JobFields({ goal }: { goal(hint?: string): ReactNode }): ReactNode {
  const [picked, pick] = useState<string>();
  const projects = useProjects();
  const id = projects.length > 1 ? picked : projects[0]?.[0];
  const project = useRead("GET /projects/{id}", id ? { id } : undefined).data;
  const profiles = (project?.profiles ?? []).map(({ name }) => [name, name] as const);
  return (
    <>
      {goal(project?.model ? `Runs on ${project.model}.` : undefined)}
      <ProjectField onPick={pick} />
      <TextField
        label="Checks"
        name="checks"
        rows={2}
        placeholder="npm test"
        hint="One command a line. They must pass before the job is done."
      />
      <div className="grid grid-cols-2 gap-3">
        <SelectField label="Lead's profile" name="profile" options={[["", "Default"], ...profiles]} />
        <SelectField label="Works in" name="isolation" options={[["", "Default"], ...ISOLATIONS]} />
      </div>
      <BudgetFields />
    </>
  );
}

export function NewJob(): ReactNode {
  return (
    <FormDialog
      trigger={
        <Button look="primary">
          <Plus /> New job
        </Button>
      }
      title="New job"
      about="jobs"
      verb="Start"
      submit={start}
    >
      <JobFields
        goal={(hint) => <TextField label="Goal" name="goal" required placeholder="What should be done?" hint={hint} />}
      />
      <Checkbox label="Open a pull request" name="pullRequest" />
      <AttemptFields />
    </FormDialog>
  );
}
