import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Autopilot } from "../../src/server/wire";
import { api } from "../api/client";
import { useList, useRead } from "../api/queries";
import { keyOf, useParties } from "../issue/parties";
import { ActionButton, Button } from "../ui/actions";
import { Named } from "../ui/avatar";
import { FormDialog } from "../ui/dialog";
import { Facts, Rows } from "../ui/display";
import { Field, Secret } from "../ui/fields";
import { ShowOlder, useStretch } from "../ui/long-list";
import { Markdown } from "../ui/markdown";
import { Page, Section } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";
import { AutopilotForm } from "./autopilot-form";

const SOURCES = { schedule: "On schedule", webhook: "By webhook", click: "By a click" };

function History({ id }: { id: string }): ReactNode {
  const stretch = useStretch();
  const runs = useList("GET /autopilots/{id}/runs", { id }, stretch.most);
  return (
    <Section title="History">
      <Loaded query={runs}>
        {(items) => (
          <Rows items={items} empty={<Empty title="It has not fired yet" />}>
            {(run) => (
              <>
                <Status state={run.outcome} className="w-20" />
                <span className="min-w-0 flex-1">
                  {SOURCES[run.source]} <span className="text-dim">{run.reason}</span>
                </span>
                {run.issueId && (
                  <Link href={`/issues/${run.issueId}`} className="link text-busy">
                    Its issue
                  </Link>
                )}
                <Ago at={run.createdAt} />
              </>
            )}
          </Rows>
        )}
      </Loaded>
      <ShowOlder stretch={stretch} shown={runs.data} />
    </Section>
  );
}

export function AutopilotPage({ id }: { id: string }): ReactNode {
  const query = useRead("GET /autopilots/{id}", { id });
  const { data } = query;
  // Running it assigns an issue, which a private agent takes only from some.
  const canRun = useParties(["squad", "agent"]).some(([key]) => key === keyOf(data?.assignee));
  const actions = data && (
    <>
      {data.canManage && (
        <ActionButton act={() => api("PATCH /autopilots/{id}", { id, body: { enabled: !data.enabled } })}>
          Turn {data.enabled ? "off" : "on"}
        </ActionButton>
      )}
      {data.canManage && <AutopilotForm rule={data} />}
      {canRun && (
        <ActionButton look="primary" act={() => api("POST /autopilots/{id}/runs", { id })}>
          <Play /> Run now
        </ActionButton>
      )}
    </>
  );
  return (
    <Page title={data?.name ?? "Autopilot"} trail={[["/autopilots", "Autopilots"]]} width="max-w-4xl" actions={actions}>
      <Loaded query={query}>
        {(rule) => (
          <>
            <Facts
              facts={{
                Status: <Status state={rule.enabled ? "on" : "off"} />,
                Assignee: <Named who={rule.assignee} />,
                Schedule: rule.cron && (
                  <>
                    <span className="code">{rule.cron}</span> in {rule.timeZone}
                  </>
                ),
                Next: rule.nextAt && <Ago at={rule.nextAt} />,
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

function Webhook({ rule: { id, hasWebhook } }: { rule: Autopilot }): ReactNode {
  return (
    <span className="flex gap-2">
      <FormDialog
        trigger={<Button>{hasWebhook ? "New secret" : "Set up"}</Button>}
        title="Webhook"
        description="A signed POST fires this autopilot. A new secret replaces any old one."
        verb="Make a secret"
        submit={() => api("PUT /autopilots/{id}/webhook", { id })}
        outcome={({ path, secret }) => (
          <>
            <Field label="Address" readOnly value={location.origin + path} />
            <Secret label="Secret" value={secret} />
          </>
        )}
      />
      {hasWebhook && <ActionButton act={() => api("DELETE /autopilots/{id}/webhook", { id })}>Remove</ActionButton>}
    </span>
  );
}
