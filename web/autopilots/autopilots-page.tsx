import type { ReactNode } from "react";
import { Link } from "wouter";
import { useList } from "../api/queries";
import { Named } from "../ui/avatar";
import { Rows, Tag } from "../ui/display";
import { Page } from "../ui/page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/status";
import { Ago } from "../ui/time";
import { AutopilotForm } from "./autopilot-form";

export function AutopilotsPage(): ReactNode {
  const empty = (
    <Empty title="No autopilots yet">
      An autopilot gives an agent or a squad an issue on a schedule, a webhook or a click.
    </Empty>
  );
  return (
    <Page title="Autopilots" width="max-w-4xl" actions={<AutopilotForm />}>
      <Loaded query={useList("GET /autopilots", {})}>
        {(rules) => (
          <Rows items={rules} empty={empty}>
            {(rule) => (
              <>
                <Status state={rule.enabled ? "on" : "off"} className="w-10" />
                <Link href={`/autopilots/${rule.id}`} className="link flex-1 basis-56 truncate">
                  {rule.name}
                </Link>
                <Named who={rule.assignee} />
                {rule.cron && <Tag title={rule.timeZone}>{rule.cron}</Tag>}
                {rule.hasWebhook && <Tag>webhook</Tag>}
                {rule.nextAt && <Ago at={rule.nextAt} />}
              </>
            )}
          </Rows>
        )}
      </Loaded>
    </Page>
  );
}
