import type { ReactNode } from "react";
import { Field, type Values } from "../ui/fields";

interface Budget {
  maxTokens?: number;
  maxCostUsd?: number;
}

export function budgetOf({ number }: Values): Budget {
  return { maxTokens: number("maxTokens"), maxCostUsd: number("maxCostUsd") };
}

export function BudgetFields({ budget }: { budget?: Budget }): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-3">
      <Field label="Token limit" name="maxTokens" type="number" min={1} defaultValue={budget?.maxTokens} />
      <Field
        label="Cost limit ($)"
        name="maxCostUsd"
        type="number"
        min={0}
        step="any"
        defaultValue={budget?.maxCostUsd}
      />
    </div>
  );
}
