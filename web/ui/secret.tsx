import type { ReactNode } from "react";
import { Field } from "./fields";

export function Secret({ label, value }: { label: string; value: string }): ReactNode {
  return (
    <Field
      label={label}
      hint="Copy it now: it is shown only once."
      value={value}
      readOnly
      onFocus={(event) => event.target.select()}
    />
  );
}
