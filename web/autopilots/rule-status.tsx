import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Autopilot } from "../../src/server/wire";
import { Status } from "../ui/status";

export function RuleStatus({ rule }: { rule: Autopilot }): ReactNode {
  if (!rule.stopped) return <Status state={rule.enabled ? "on" : "off"} />;
  return (
    <span className="inline-flex h-5 items-center gap-1.5 align-top font-medium text-warn">
      <CircleAlert /> Stopped
    </span>
  );
}
