/** After this long, the same request is taken to be meant a second time. */
const REPEAT_MS = 10 * 60_000;
const STORED = "unanswered requests";

/** `randomUUID` is missing on a page that is served without TLS. */
export function randomId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

type Unanswered = Record<string, { key: string; at: number }>;

function load(): Unanswered {
  try {
    return JSON.parse(sessionStorage.getItem(STORED) ?? "{}");
  } catch {
    return {};
  }
}

let unanswered = load();

function save(changed: Unanswered): void {
  unanswered = changed;
  try {
    sessionStorage.setItem(STORED, JSON.stringify(changed));
  } catch {
    // The storage is full or switched off, so they last only as long as the page.
  }
}

/** A request's idempotency key. It stays the same, through a reload too, until the server has answered. */
export function keyOf(request: string): string {
  const recent = Object.fromEntries(Object.entries(unanswered).filter(([, { at }]) => Date.now() - at < REPEAT_MS));
  const entry = recent[request] ?? { key: randomId(), at: Date.now() };
  save({ ...recent, [request]: entry });
  return entry.key;
}

export function noteAnswered(request: string): void {
  const { [request]: _, ...rest } = unanswered;
  save(rest);
}
