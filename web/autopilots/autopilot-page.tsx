import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Autopilot, Body, Me } from "../../src/server/wire";
import { api, Refused } from "../api/client";
import { useList, useRead } from "../api/queries";
import { ActionButton, Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Facts, Tag } from "../ui/display";
import { Markdown } from "../ui/markdown";
import { Page } from "../ui/page";
import { Loaded } from "../ui/states";
import { AutopilotForm } from "./autopilot-form";
import { History } from "./history";
import { NextRun } from "./next-run";
import { RuleStatus } from "./rule-status";
import { Webhook } from "./webhook";

/** Running a rule, or taking it over, lends it the person's authority. That holds only for what they have read. */
function asRead({ title, body, assignee: { type, id } }: Autopilot): Body<"POST /autopilots/{id}/runs"> {
  return { expected: { title, body, assignee: { type: type as "agent" | "squad", id } } };
}

function useWhyNotRun(rule: Autopilot | undefined): string | null {
  const parties = useList("GET /mentions", {}).data;
  if (!rule) return null;
  if (rule.stopped)
    return `It is stopped, because ${rule.ownerName} is disabled. It runs again once someone takes it over.`;
  if (!rule.enabled) return "It is off, and cannot run until it is turned on.";
  if (!parties || parties.some(({ id }) => id === rule.assignee.id)) return null;
  return `You cannot run it, because ${rule.assignee.name} is archived or takes no work from you.`;
}

function TakeOver({ rule }: { rule: Autopilot }): ReactNode {
  return (
    <FormDialog
      trigger={<Button look={rule.stopped ? "primary" : undefined}>Take over</Button>}
      title={`Take over ${rule.name}?`}
      description="From then on its schedule and its webhook run on your authority."
      verb="Take over"
      submit={() => api("POST /autopilots/{id}/take-over", { id: rule.id, body: asRead(rule) })}
    >
      {rule.hasWebhook && <p>{rule.ownerName} may know its webhook's secret. Make a new one afterwards.</p>}
    </FormDialog>
  );
}

function Management({ rule }: { rule: Autopilot }): ReactNode {
  const { id, name, enabled } = rule;
  return (
    <>
      <ActionButton act={() => api("PATCH /autopilots/{id}", { id, body: { enabled: !enabled } })}>
        Turn {enabled ? "off" : "on"}
      </ActionButton>
      <AutopilotForm rule={rule} />
      <FormDialog
        trigger={<Button>Delete</Button>}
        title={`Delete ${name}?`}
        description="Its schedule, its webhook and its history go. The issues that it created stay."
        verb="Delete"
        submit={() => api("DELETE /autopilots/{id}", { id }).then(() => navigate("/autopilots", { replace: true }))}
      />
    </>
  );
}

export function AutopilotPage({ id, me }: { id: string; me: Me }): ReactNode {
  const query = useRead("GET /autopilots/{id}", { id });
  const data = query.error instanceof Refused && query.error.status < 500 ? undefined : query.data;
  const whyNot = useWhyNotRun(data);
  const actions = data && (
    <>
      {data.canManage && <Management rule={data} />}
      <ActionButton
        look="primary"
        {...(whyNot && { disabled: true, "aria-describedby": "why-not" })}
        act={() => api("POST /autopilots/{id}/runs", { id, body: asRead(data) })}
      >
        <Play /> Run now
      </ActionButton>
    </>
  );
  return (
    <Page title={data?.name ?? "Autopilot"} trail={[["/autopilots", "Autopilots"]]} width="max-w-4xl" actions={actions}>
      <Loaded query={query}>
        {(rule) => (
          <>
            {whyNot && (
              <p id="why-not" className="card bg-panel p-3">
                {whyNot}
              </p>
            )}
            {rule.trouble && (
              <p role="status" className="card bg-panel p-3">
                <span className="font-medium text-warn">It cannot take in issues, and goes on trying.</span>{" "}
                {rule.trouble}
              </p>
            )}
            <Facts
              facts={{
                Status: <RuleStatus rule={rule} />,
                Project: rule.projectName,
                Owner: (
                  <span className="flex flex-wrap items-center gap-2">
                    {rule.ownerName}
                    {rule.ownerId !== me.id && (rule.stopped || rule.canManage) && <TakeOver rule={rule} />}
                  </span>
                ),
                Assignee: <Named who={rule.assignee} />,
                Schedule: rule.cron && (
                  <>
                    <span className="code">{rule.cron}</span> in {rule.timeZone}
                  </>
                ),
                Label: rule.label && (
                  <>
                    <Tag>{rule.label}</Tag> on the forge's issues
                  </>
                ),
                "Next run": rule.nextAt && <NextRun rule={rule} withOwn />,
                Issue: (
                  <>
                    <p className="font-medium">{rule.title}</p>
                    <Markdown text={rule.body} />
                  </>
                ),
                Webhook: rule.canManage ? <Webhook rule={rule} /> : rule.hasWebhook && "On",
              }}
            />
            <History id={id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
