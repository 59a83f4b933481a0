import type { ReactNode } from "react";
import type { Body } from "../../src/server/wire";
import { Fold } from "../ui/display";
import { Field, SelectField, type Values } from "../ui/fields";

const PICKS = [
  ["first", "The first that passes"],
  ["review", "A reviewer's choice"],
  ["ask", "My choice"],
] as const;

/** What `AttemptFields` holds, as the API takes it. */
export function attemptsOf({ text }: Values): Pick<Body<"POST /jobs">, "attempts" | "pick" | "escalate"> {
  const namesIn = (field: string): string[] | undefined => text(field).match(/[^,\s]([^,]*[^,\s])?/g) ?? undefined;
  const attempts = /^\d+$/.test(text("attempts")) ? Number(text("attempts")) : namesIn("attempts");
  const pick = attempts === undefined ? undefined : PICKS.find(([value]) => value === text("pick"))?.[0];
  return { attempts, pick, escalate: namesIn("escalate") };
}

export function AttemptFields(): ReactNode {
  return (
    <Fold line={<span className="font-medium">Attempts and escalation</span>}>
      <div className="grid grid-cols-2 gap-3">
        <Field
          label="Attempts"
          name="attempts"
          placeholder="claude, codex"
          hint="A number, or the models, agents or profiles that each try it."
        />
        <SelectField label="Keep" name="pick" options={[...PICKS]} hint="Only with attempts." />
      </div>
      <Field
        label="Escalate to"
        name="escalate"
        hint="Models, agents or profiles that take over a failed task, in order and with commas between."
      />
    </Fold>
  );
}
