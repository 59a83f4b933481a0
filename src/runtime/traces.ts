import type { Attributes, Span, Tracer } from "@opentelemetry/api";
import { jobStatus } from "../kernel/queries/status.js";
import type { JobRow } from "../store/schema.js";
import { figuresOf } from "../types/figures.js";
import type { Environment } from "../types/json.js";
import type { Context } from "./context.js";

const NAME = "muster";

/**
 * Gives a job that has ended a trace, with a span for each task. It is made from the record, so it is whole however many
 * processes had a hand in the job.
 */
export async function traceJob({ kernel, env }: Pick<Context, "kernel" | "env">, job: Readonly<JobRow>): Promise<void> {
  const { ROOT_CONTEXT, SpanStatusCode, trace } = await import("@opentelemetry/api");
  const own = await exporterIn(env, job.counts.tasks);
  const tracer = own?.tracer ?? trace.getTracer(NAME);
  const root = tracer.startSpan("job", { root: true, startTime: new Date(job.createdAt) });
  if (!root.isRecording()) return;

  const status = await kernel.query(job.id, jobStatus);
  const figures = figuresOf(status);
  const spans = new Map<string | null, Span>();
  for (const [index, { name, parent, version, createdAt, endedAt, failure }] of status.tasks.entries()) {
    const above = trace.setSpan(ROOT_CONTEXT, spans.get(parent) ?? root);
    const span = parent === null ? root : tracer.startSpan(`task ${name}`, { startTime: new Date(createdAt) }, above);
    span.setAttributes({ "muster.job.id": job.id, ...attributesOf({ ...figures[index], version }) });
    if (failure) span.setStatus({ code: SpanStatusCode.ERROR, message: failure.code });
    span.end(new Date(endedAt ?? job.endedAt ?? createdAt));
    spans.set(name, span);
  }
  await own?.close();
}

function attributesOf(figures: Record<string, string | number | boolean | null | undefined>): Attributes {
  const snake = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(
    Object.entries(figures).map(([name, value]) => [`muster.task.${snake(name)}`, value ?? undefined]),
  );
}

/** An exporter of Muster's own, if the standard variables name a collector. */
async function exporterIn(env: Environment, spans: number): Promise<{ tracer: Tracer; close(): Promise<void> } | null> {
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/+$/, "");
  const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || (base && `${base}/v1/traces`);
  if (!url || env.OTEL_SDK_DISABLED === "true" || env.OTEL_TRACES_EXPORTER === "none") return null;

  const [{ BatchSpanProcessor, TracerProvider }, { OTLPTraceExporter }, { resourceFromAttributes }] = await Promise.all(
    [
      import("@opentelemetry/sdk-trace"),
      import("@opentelemetry/exporter-trace-otlp-http"),
      import("@opentelemetry/resources"),
    ],
  );
  const exporter = new OTLPTraceExporter({ url, concurrencyLimit: spans + 1 });
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": env.OTEL_SERVICE_NAME || NAME }),
    spanProcessors: [new BatchSpanProcessor({ exporter, maxQueueSize: Math.max(spans, 2048) })],
  });
  return { tracer: provider.getTracer(NAME), close: () => provider.shutdown() };
}
