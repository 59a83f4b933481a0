import { z } from "zod";

/** What a server that people run themselves says about one of its models. */
export interface LocalServer {
  name: "Ollama" | "llama-server" | "vLLM" | "LM Studio";
  window: number;
  /** The longest window that the model itself can take. */
  longest?: number;
  /** False where the server is known to drop or refuse tools. */
  tools?: boolean;
  thinks?: boolean;
  /** Unset where the server does not say whether the model takes images. */
  images?: boolean;
  /** How a person gets a larger window. */
  enlarge: string;
}

export interface ServerQuery {
  provider: string;
  id: string;
  baseUrl: string;
  /** The settings give the window, so only Ollama, which has to be told it, is of interest. */
  hasWindow: boolean;
  headers: Record<string, string>;
  fetch: typeof fetch;
}

const TIMEOUT_MS = 3000;
/** Holds a briefing and some dozens of steps, in memory that a laptop has. */
const OLLAMA_WINDOW = 32_768;

const tokens = z.int().positive();
const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const Props = z.object({
  default_generation_settings: z.object({ n_ctx: tokens }),
  chat_template_caps: maybe(z.object({ supports_tools: z.boolean(), supports_tool_calls: z.boolean() })),
  modalities: maybe(z.object({ vision: z.boolean() })),
});
const Models = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      type: maybe(z.string()),
      max_model_len: maybe(tokens),
      loaded_context_length: maybe(tokens),
      meta: maybe(z.object({ n_ctx: tokens })),
    }),
  ),
});
const Loaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: maybe(tokens) })) });
const Shown = z.object({
  model_info: z.record(z.string(), z.unknown()),
  parameters: maybe(z.string()),
  capabilities: maybe(z.array(z.string())),
  remote_host: maybe(z.string()),
});

const answers = new Map<string, Promise<LocalServer | undefined>>();

/** Asks once in a process. A server that is none of these, or does not answer, gives `undefined`. */
export function localServer(query: ServerQuery): Promise<LocalServer | undefined> {
  const key = JSON.stringify([query.provider, query.id, query.baseUrl, query.hasWindow]);
  const answer =
    answers.get(key) ??
    Promise.all([ollama(query), query.hasWindow ? undefined : other(query)]).then(([one, two]) => one ?? two);
  answers.set(key, answer);
  return answer;
}

/** After a fault a server may be started again, with another model or window. */
export function forgetLocalServers(): void {
  answers.clear();
}

export function rootOf(baseUrl: string): string {
  return baseUrl.replace(/(\/v1)?\/*$/, "");
}

async function ask<Body>(query: ServerQuery, path: string, schema: z.ZodType<Body>, body?: object) {
  try {
    const response = await query.fetch(rootOf(query.baseUrl) + path, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      headers: query.headers,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await response.text();
    return response.ok ? schema.safeParse(JSON.parse(text)).data : undefined;
  } catch {
    // The request that follows reports whatever is wrong.
    return undefined;
  }
}

async function ollama(query: ServerQuery): Promise<LocalServer | undefined> {
  const { provider, id } = query;
  const loaded = await ask(query, "/api/ps", Loaded);
  const shown = (loaded || provider === "ollama") && (await ask(query, "/api/show", Shown, { model: id }));
  if (!shown) return undefined;
  const length = Object.entries(shown.model_info).find(([key]) => /^[^.]+\.context_length$/.test(key));
  const longest = tokens.safeParse(length?.[1]).data;
  const chosen = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? "")?.[1]);
  // Asking for less than is loaded would make Ollama load the model again.
  const running = loaded?.models.find(({ name }) => name === id || name === `${id}:latest`)?.context_length ?? 0;
  return {
    name: "Ollama",
    window: (shown.remote_host && longest) || chosen || Math.max(OLLAMA_WINDOW, running),
    longest,
    thinks: shown.capabilities?.includes("thinking"),
    images: shown.capabilities?.includes("vision"),
    enlarge: `Raise providers.${provider}.contextWindow in the settings${longest ? ` (this model takes ${longest} at most)` : ""}`,
  };
}

async function other(query: ServerQuery): Promise<LocalServer | undefined> {
  const [props, ...lists] = await Promise.all([
    ask(query, "/props", Props),
    ask(query, "/v1/models", Models),
    ask(query, "/api/v0/models", Models),
  ]);
  const [listed, studio] = lists.map((list) => list?.data.find(({ id }) => id === query.id));
  // A llama-server with several models has no window of its own.
  const window = props?.default_generation_settings.n_ctx ?? listed?.meta?.n_ctx;
  if (window) {
    const caps = props?.chat_template_caps;
    const tools = caps && (caps.supports_tools || caps.supports_tool_calls);
    const images = props?.modalities?.vision;
    return { name: "llama-server", window, tools, images, enlarge: "Start llama-server with a larger --ctx-size" };
  }
  if (listed?.max_model_len) {
    return { name: "vLLM", window: listed.max_model_len, enlarge: "Start vLLM with a larger --max-model-len" };
  }
  if (!studio?.loaded_context_length) return undefined;
  const enlarge = "Load the model in LM Studio with a larger context length";
  const images = studio.type === undefined ? undefined : studio.type === "vlm";
  return { name: "LM Studio", window: studio.loaded_context_length, images, enlarge };
}
