import type { LanguageModel } from "ai";

// The AI SDK's provider interface, which the runner calls directly: `streamText` would validate the whole history again
// at every step.

export type ModelObject = Exclude<LanguageModel, string>;
type Current = Extract<ModelObject, { specificationVersion: "v3" }>;

export type CallOptions = Parameters<Current["doStream"]>[0];
export type Message = CallOptions["prompt"][number];
export type ProviderOptions = NonNullable<CallOptions["providerOptions"]>;

type PartOf<Model extends ModelObject> =
  Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Part> ? Part : never;

/** The two versions differ, in what Muster uses, only in their `finish` part. */
export type StreamPart =
  PartOf<Current> | Extract<PartOf<Extract<ModelObject, { specificationVersion: "v2" }>>, { type: "finish" }>;

export interface Client {
  doStream(options: CallOptions): PromiseLike<{
    stream: ReadableStream<StreamPart>;
    response?: { headers?: Record<string, string> };
  }>;
}
