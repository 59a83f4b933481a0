import { type Dispatch, type SetStateAction, useCallback, useRef, useState } from "react";

function load<Value>(key: string, empty: Value): Value {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null") ?? empty;
  } catch {
    return empty;
  }
}

function save(key: string, value: unknown): void {
  try {
    // A value that does not fit must not leave an older one to come back.
    sessionStorage.removeItem(key);
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full or switched off, so the value lasts only as long as the page.
  }
}

/** State that survives a reload of this tab. It is saved even if its component has gone meanwhile. */
export function useStored<Value>(key: string, empty: Value): [Value, Dispatch<SetStateAction<Value>>] {
  const [value, setValue] = useState(() => load(key, empty));
  const latest = useRef(value);
  const set = useCallback(
    (next: SetStateAction<Value>) => {
      latest.current = next instanceof Function ? next(latest.current) : next;
      save(key, latest.current);
      setValue(latest.current);
    },
    [key],
  );
  return [value, set];
}
