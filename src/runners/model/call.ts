import type { Usage } from "../../nouns/transcript.js";
import { type Run, RunFault } from "../runner.js";
import { usageOf } from "./catalog.js";
import { estimate } from "./conversation.js";
import { Draft } from "./draft.js";
import { faultOf } from "./faults.js";
import type { CallOptions } from "./sdk.js";
import type { Target } from "./target.js";

/** One run's way to its model. */
export interface Line {
  run: Run;
  target: Target;
  options: Omit<CallOptions, "prompt">;
  /** How long a provider may send nothing. */
  silenceMs: number;
}

/** Makes one request. It gives a reply that has ended, or throws. */
export async function callModel(line: Line, request: CallOptions): Promise<{ draft: Draft; usage: Usage }> {
  const { run, target } = line;
  const draft = await stream(line, request);
  if (draft.error !== undefined || !draft.ending) {
    if (draft.tokens.input > 0) await run.report({ usage: usageOf(draft.tokens, target.tariff) });
    throw faultOf(draft.error ?? { message: "the reply was cut off" }, target, true);
  }
  // Some servers count nothing, and a budget must still run out.
  if (draft.tokens.input + draft.tokens.output === 0) {
    draft.tokens.input = estimate(JSON.stringify([request.prompt, request.tools]));
    draft.tokens.output = estimate(JSON.stringify(draft.parts()));
  }
  return { draft, usage: usageOf(draft.tokens, target.tariff) };
}

async function stream({ run, target, silenceMs }: Line, request: CallOptions): Promise<Draft> {
  const client = await target.client();
  run.signal.throwIfAborted();
  const draft = new Draft();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const silence = setTimeout(abort, silenceMs);
  run.signal.addEventListener("abort", abort);
  let streaming = false;

  async function read(): Promise<void> {
    // Raw chunks include keep-alives, which are all that a model sends while it thinks in private.
    const { stream, response } = await client.doStream({
      ...request,
      abortSignal: controller.signal,
      includeRawChunks: true,
    });
    streaming = true;
    if (response?.headers?.["content-type"]?.startsWith("text/html")) {
      throw new RunFault(
        `The provider "${target.provider}" answered with a web page. Check its baseUrl, then resume the job.`,
        { kind: "person" },
      );
    }
    for await (const part of stream) {
      if (controller.signal.aborted) return;
      silence.refresh();
      draft.add(part);
    }
  }

  try {
    // A caller's own model need not honour the signal.
    await new Promise((resolve, reject) => {
      controller.signal.addEventListener("abort", reject);
      read().then(resolve, reject);
    });
    return draft;
  } catch (error) {
    run.signal.throwIfAborted();
    if (controller.signal.aborted)
      throw faultOf({ message: `nothing came for ${silenceMs / 1000} seconds` }, target, true);
    abort();
    throw error instanceof RunFault ? error : faultOf(error, target, streaming);
  } finally {
    clearTimeout(silence);
    run.signal.removeEventListener("abort", abort);
  }
}
