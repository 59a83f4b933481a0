import type { Settings } from "../config/settings.js";
import { enlarging, TOOLS_REMEDY, withoutResuming } from "../runners/model/faults.js";
import { type Exchange, exchangeWith } from "../runners/model/live-check.js";
import type { Target } from "../runners/model/target.js";
import type { Environment } from "../types/json.js";
import { callsOf, type Reply } from "../types/transcript.js";
import type { Finding } from "./views/doctor.js";

/** Below the first a team's briefing leaves no room to work, and below the second two files fill the window. */
const WINDOW = { least: 4096, roomy: 16_000 };

/** Tries the model, and says what works. */
export async function liveFindings(model: string, settings: Settings, env: Environment): Promise<Finding[]> {
  const exchange = await exchangeWith(model, settings, env);
  const { target, replies, fault } = exchange;
  const [first, second] = replies;
  if (fault && !first) {
    const window = target.server ? [windowFinding(target)] : [];
    return [{ name: "model", status: "problem", detail: withoutResuming(fault) }, ...window];
  }
  return [
    { name: "model", status: "ok", detail: `${model} answers` },
    toolsFinding(exchange),
    windowFinding(target),
    cacheFinding(second, target),
  ];
}

function toolsFinding({ replies: [first, second], fault }: Exchange): Finding {
  const problem = (detail: string, remedy: string): Finding => ({ name: "tools", status: "problem", detail, remedy });
  if (fault) return problem("it made a call, but the request with the result failed", withoutResuming(fault));
  if (second) return { name: "tools", status: "ok", detail: "it made a call, and took the result" };
  if (!first || callsOf(first).length > 0) {
    return problem("its reply would not end", "Check the model's chat template, or use another model.");
  }
  const text = first.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
  return problem(`it made no call, and said ${JSON.stringify(text.trim().slice(0, 120))}`, `${TOOLS_REMEDY}.`);
}

function windowFinding(target: Target): Finding {
  const { window, server, config, local, provider } = target;
  const name = "window";
  const isSet = config?.contextWindow === window;
  if (local && !server && !isSet) {
    const remedy = `Set providers.${provider}.contextWindow to the server's window.`;
    return { name, status: "warning", detail: `the server does not say, so ${window} tokens are assumed`, remedy };
  }
  const source = isSet ? "from the settings" : server ? `on ${server.name}` : "by Muster's table";
  const detail = `${window} tokens, ${source}`;
  if (window >= WINDOW.roomy) return { name, status: "ok", detail };
  const remedy = `${enlarging(target)}. A job with --solo needs less.`;
  return { name, status: window < WINDOW.least ? "problem" : "warning", detail: `${detail}, which is little`, remedy };
}

function cacheFinding(second: Reply | undefined, { server, local }: Target): Finding {
  const name = "cache";
  if (!second?.usage) return { name, status: "absent", detail: "not tried, since that takes a second request" };
  const { cachedTokens, inputTokens } = second.usage;
  const detail = `${cachedTokens} of the second request's ${inputTokens} tokens came from the cache`;
  if (cachedTokens > 0) return { name, status: "ok", detail };
  if (server?.name === "Ollama") return { name, status: "absent", detail: "Ollama has one, but does not report on it" };
  const remedy = local
    ? "Switch on the server's prompt cache, or its report (vLLM: --enable-prompt-tokens-details)."
    : "A cache may miss once, so try again. If it stays so, every step is paid in full: check the model and any gateway before it.";
  return { name, status: "warning", detail, remedy };
}
