import { createHub, type Note, type Watched } from "./hub";

// A browser has only six connections to a host, so all its tabs share one stream through a shared worker.

const subscribers = new Set<{ listener(note: Note): void; jobId?: string }>();
let hub: MessagePort | undefined;

function report(): void {
  const jobs = [...subscribers].flatMap(({ jobId }) => jobId ?? []);
  hub?.postMessage((document.hidden || subscribers.size === 0 ? null : jobs) satisfies Watched);
}

function join(port: MessagePort): void {
  hub = port;
  port.onmessage = ({ data }) => {
    for (const { listener } of subscribers) listener(data);
  };
  report();
}

/** Without shared workers each tab has a stream of its own, which it gives up while it is hidden. */
function joinOwnHub(): void {
  const { port1, port2 } = new MessageChannel();
  createHub()(port1);
  join(port2);
}

function start(): void {
  document.addEventListener("visibilitychange", report);
  try {
    const worker = new SharedWorker(new URL("./hub-worker.ts", import.meta.url), { type: "module" });
    worker.onerror = joinOwnHub;
    join(worker.port);
  } catch {
    joinOwnHub();
  }
}

/** Hears of changes, and with a `jobId` also that job's fragments. Returns a function that stops it. */
export function subscribe(listener: (note: Note) => void, jobId?: string): () => void {
  const subscriber = { listener, jobId };
  subscribers.add(subscriber);
  if (hub) report();
  else start();
  return () => {
    subscribers.delete(subscriber);
    report();
  };
}
