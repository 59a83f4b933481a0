import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { useParam } from "../ui/page";

/** A search reads through every job, so it waits for a pause in the typing. */
const PAUSE_MS = 200;

export function SearchBox({ label = "Search jobs", placeholder = "Search what was asked or answered" }): ReactNode {
  const [search, setSearch] = useParam("search");
  const [typed, setTyped] = useState(search);
  const commit = useEffectEvent(setSearch);
  useEffect(() => setTyped(search), [search]);
  useEffect(() => {
    const timer = setTimeout(() => commit(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      className="input w-full sm:w-72"
      value={typed}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
}
