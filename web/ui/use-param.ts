import { navigate, useSearch } from "wouter/use-browser-location";

/** State that lives in the address, so that a view can be linked to. Empty when it is not there. */
export function useParam(name: string): [string, (value: string) => void] {
  const search = useSearch();
  function set(value: string): void {
    const url = new URL(location.href);
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
    navigate(url, { replace: true });
  }
  return [new URLSearchParams(search).get(name) ?? "", set];
}
