import type { ChangeEvent, ReactNode } from "react";
import { randomId } from "../api/repeats";
import { useStored } from "../conversation/use-stored";
import { Button } from "../ui/actions";
import { plain } from "../ui/format";

interface Stored<Name extends string> {
  /** Each field that was typed in, with what it held before. */
  edits: { [Each in Name]?: { typed: string; read: string } };
  key: string;
}

/** A form's text. It outlasts the form, a reload and a failed request, and notices when someone else edits the same. */
export interface Draft<Name extends string> {
  values: Record<Name, string>;
  saved: Record<Name, string>;
  /** The fields that differ from what is saved, and those of them that someone else has changed meanwhile. */
  changed: Name[];
  conflicts: Name[];
  field(name: Name): { name: string; value: string; onChange(event: ChangeEvent<{ value: string }>): void };
  set(name: Name, typed: string): void;
  /** Ends a conflict: the typed text is to replace the other's, or is given up. */
  resolve(name: Name, keeps: "mine" | "theirs"): void;
  discard(): void;
  /** Sends it, and forgets it once that has worked. `key` is the same for as long as the text is. */
  send<Result>(request: (key: string) => Promise<Result>): Promise<Result>;
}

/** `place` names the form, and does not change while the component lives. `saved` is what the server has now. */
export function useDraft<Name extends string>(place: string, saved: Record<Name, string>): Draft<Name> {
  const [stored, store] = useStored<Stored<Name> | null>(`draft ${place}`, null);
  const edits: Stored<Name>["edits"] = stored?.edits ?? {};
  const names = Object.keys(saved) as Name[];
  const values = { ...saved };
  for (const name of names) values[name] = edits[name]?.typed ?? saved[name];
  const changed = names.filter((name) => values[name] !== saved[name]);
  const conflicts = changed.filter((name) => edits[name]?.read !== saved[name]);

  function edit(name: Name, typed: string, read: string): void {
    const entry = typed === saved[name] ? undefined : { typed, read };
    store((last) => ({ edits: { ...last?.edits, [name]: entry } as Stored<Name>["edits"], key: randomId() }));
  }
  const set = (name: Name, typed: string): void => edit(name, typed, edits[name]?.read ?? saved[name]);
  return {
    ...{ values, saved, changed, conflicts, set },
    field: (name) => ({ name, value: values[name], onChange: ({ target }) => set(name, target.value) }),
    resolve: (name, keeps) => edit(name, keeps === "mine" ? values[name] : saved[name], saved[name]),
    discard: () => store(null),
    async send(request) {
      if (conflicts.length > 0) throw new Error("Nothing was saved. Choose first whose change to keep.");
      const result = await request(stored?.key ?? randomId());
      // What was typed while the request was on its way stays.
      store((last) => (last?.key === stored?.key ? null : last));
      return result;
    },
  };
}

/** Those of a record's fields that the draft has changed. */
export function changedOf<Fields extends object>({ changed }: { changed: string[] }, fields: Fields): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => changed.includes(name))) as Partial<Fields>;
}

interface NotesProps<Name extends string> {
  draft: Draft<Name>;
  /** What a field is called, where that is not its name. */
  labels?: { [Each in Name]?: string };
  /** A value in words, where it is an id. */
  show?(name: Name): string | undefined;
}

/** What someone else has saved meanwhile, and a way to give the draft up. */
export function DraftNotes<Name extends string>({ draft, labels, show }: NotesProps<Name>): ReactNode {
  return (
    <>
      {draft.conflicts.map((name) => (
        <div key={name} role="alert" className="card flex flex-col gap-2 border-warn p-3">
          <p className="text-warn">Someone changed the {labels?.[name] ?? name} while you were editing. It is now:</p>
          <p className="whitespace-pre-wrap border-l-2 pl-2">{plain(show?.(name) ?? draft.saved[name]) || "(empty)"}</p>
          <div className="flex gap-2">
            <Button onClick={() => draft.resolve(name, "theirs")}>Use theirs</Button>
            <Button onClick={() => draft.resolve(name, "mine")}>Keep mine</Button>
          </div>
        </div>
      ))}
      {draft.changed.length > 0 && (
        <p className="text-dim text-xs">
          What you typed is kept in this tab until you save it.{" "}
          <button type="button" className="underline" onClick={draft.discard}>
            Discard it
          </button>
        </p>
      )}
    </>
  );
}
