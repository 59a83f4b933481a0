import { type ComponentProps, type ReactNode, useId } from "react";
import { useKept } from "./form-draft";

/** What a form holds, by field name. */
export interface Values {
  text(name: string): string;
  /** Undefined for a field that was left blank. */
  given(name: string): string | undefined;
  number(name: string): number | undefined;
  all(name: string): string[];
}

export function valuesOf(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const text = (name: string): string => String(data.get(name) ?? "").trim();
  return {
    text,
    given: (name) => text(name) || undefined,
    number: (name) => (text(name) ? Number(text(name)) : undefined),
    all: (name) => data.getAll(name).map(String),
  };
}

interface Labels {
  label: string;
  hint?: string;
}

type Control = { id: string; className: string; "aria-describedby"?: string };

function Labelled({ label, hint, children }: Labels & { children(control: Control): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {children({ id, className: "input min-h-8 w-full", "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <p id={`${id}-hint`} className="text-dim text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, ...props }: Labels & ComponentProps<"input">): ReactNode {
  const kept = useKept(props);
  return (
    <Labelled {...{ label, hint }}>
      {(control) => <input autoComplete="off" {...control} {...props} {...kept} />}
    </Labelled>
  );
}

export function TextField({ label, hint, ...props }: Labels & ComponentProps<"textarea">): ReactNode {
  const kept = useKept(props);
  return (
    <Labelled {...{ label, hint }}>{(control) => <textarea rows={4} {...control} {...props} {...kept} />}</Labelled>
  );
}

/** Each is a value and its label. */
export type Options = (readonly [string, string])[];
type SelectProps = ComponentProps<"select"> & { options: Options };

export function Select({ options, ...given }: SelectProps): ReactNode {
  const props = { ...given, ...useKept(given) };
  // A default is taken only when the element is made, which may be before its options have loaded.
  const key = options.some(([value]) => value === props.defaultValue);
  return (
    <select key={String(key)} className="input" {...props}>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField({ label, hint, ...props }: Labels & SelectProps): ReactNode {
  return <Labelled {...{ label, hint }}>{(control) => <Select {...control} {...props} />}</Labelled>;
}

export function Checkbox({ label, ...props }: { label: string } & ComponentProps<"input">): ReactNode {
  const kept = useKept({ ...props, type: "checkbox" });
  return (
    <label className="flex min-h-6 items-center gap-2">
      <input type="checkbox" className="size-4 shrink-0 accent-brand" {...props} {...kept} /> {label}
    </label>
  );
}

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
