import type { ReactNode } from "react";
import { Checkbox } from "../ui/fields";

export function PlanSwitch({ isOn, set }: { isOn: boolean; set(isOn: boolean): void }): ReactNode {
  return (
    <span
      title="From your next message, nothing is written until you approve a plan"
      className="whitespace-nowrap px-1 text-dim"
    >
      <Checkbox label="Plan first" role="switch" checked={isOn} onChange={({ target }) => set(target.checked)} />
    </span>
  );
}
