import type { ReactNode } from "react";
import { Link } from "wouter";
import { useList } from "../api/queries";
import { ProjectFilter, useProjects } from "../jobs/project-fields";
import { Named } from "../ui/avatar";
import { Rows, Tag } from "../ui/display";
import { Page, useParam } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { AutopilotForm } from "./autopilot-form";
import { NextRun } from "./next-run";
import { RuleStatus } from "./rule-status";

export function AutopilotsPage(): ReactNode {
  const [project] = useParam("project");
  const hasSeveral = useProjects().length > 1;
  const empty = (
    <Empty title={project ? "No autopilots in this project" : "No autopilots yet"}>
      An autopilot gives an agent or a squad an issue on a schedule, a webhook, a label on the forge or a click.
    </Empty>
  );
  return (
    <Page
      title="Autopilots"
      width="max-w-4xl"
      actions={
        <>
          <ProjectFilter />
          <AutopilotForm />
        </>
      }
    >
      <Loaded query={useList("GET /autopilots", { query: { project: project || undefined } })}>
        {(rules) => (
          <Rows items={rules} empty={empty}>
            {(rule) => (
              <>
                <div className="flex min-w-0 flex-1 basis-64 flex-col gap-1">
                  <p className="flex items-center gap-2">
                    <Link href={`/autopilots/${rule.id}`} className="link truncate">
                      {rule.name}
                    </Link>
                    {hasSeveral && <Tag title="Project">{rule.projectName}</Tag>}
                    {rule.hasWebhook && <Tag>webhook</Tag>}
                    {rule.label && <Tag title="Its label on the forge">{rule.label}</Tag>}
                  </p>
                  {rule.trouble && <p className="line-clamp-2 text-warn">{rule.trouble}</p>}
                  {rule.nextAt && (
                    <p className="text-dim">
                      Next: <NextRun rule={rule} />
                    </p>
                  )}
                </div>
                <Named who={rule.assignee} />
                <span className="ml-auto w-20 max-sm:text-right">
                  <RuleStatus rule={rule} />
                </span>
              </>
            )}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}
