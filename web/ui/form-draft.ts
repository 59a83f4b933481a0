import { createContext, useContext, useMemo, useState } from "react";
import { useStored } from "../conversation/use-stored";

type Typed = Record<string, string | boolean>;

/** What has been typed or chosen in a form, by field. It lasts in this tab until it is sent or discarded. */
export interface FormDraft {
  /** As it was when the form opened. */
  earlier: Typed;
  keep(field: string, value: string | boolean): void;
  discard(): void;
}

/** Fields under it that hold their own value start from the draft, and add to it. */
export const DraftContext = createContext<FormDraft | null>(null);

export function useFormDraft(name: string): FormDraft {
  const [typed, setTyped] = useStored<Typed>(`form ${name}`, {});
  const [earlier] = useState(typed);
  return useMemo(
    () => ({
      earlier,
      keep: (field, value) => setTyped((last) => ({ ...last, [field]: value })),
      discard: () => setTyped({}),
    }),
    [earlier, setTyped],
  );
}

interface Control {
  name?: string;
  type?: string;
  value?: unknown;
  checked?: boolean;
}

/** The props that tie a control to its form's draft. */
export function useKept({ name, type, value, checked }: Control): object {
  const draft = useContext(DraftContext);
  const isBox = type === "checkbox";
  if (!draft || !name || type === "password" || (isBox ? checked : value) !== undefined) return {};
  // Several boxes may share a name.
  const field = isBox ? `${name} ${value}` : name;
  return {
    ...(field in draft.earlier && { [isBox ? "defaultChecked" : "defaultValue"]: draft.earlier[field] }),
    onChangeCapture: ({ target }: { target: HTMLInputElement }) =>
      draft.keep(field, isBox ? target.checked : target.value),
  };
}
