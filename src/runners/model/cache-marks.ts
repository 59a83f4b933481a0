import type { Dialect } from "./dialects.js";
import type { Message, ProviderOptions } from "./sdk.js";
import type { Target } from "./target.js";

const EPHEMERAL = { type: "ephemeral" };
const EXPLICIT = { mode: "explicit" };

/** The prompt, with a breakpoint wherever the provider should write its cache or look for it. */
export function withCacheMarks(prompt: Message[], { cacheMarks }: Dialect, { api, config }: Target): Message[] {
  if (cacheMarks === "none") return prompt;
  // Only Muster's own chat client moves a mark from the message into its content.
  const isChat = api === "openai-chat" && config?.api === api;

  if (cacheMarks === "openai") {
    // OpenAI looks only at breakpoints, and allows any number of them. So each stays where it was first set.
    const chat = isChat && { openaiCompatible: { prompt_cache_breakpoint: EXPLICIT } };
    const mark = { openai: { promptCacheBreakpoint: EXPLICIT }, ...chat };
    return prompt.map((message) => marked(message, mark));
  }
  // Anthropic allows four, and looks only 20 blocks back from each. So the end of the last request is marked too.
  const chat = isChat && { openaiCompatible: { cache_control: EPHEMERAL } };
  const mark = { anthropic: { cacheControl: EPHEMERAL }, ...chat };
  const places = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  return prompt.map((message, index) => (places.includes(index) ? marked(message, mark) : message));
}

function marked(message: Message, providerOptions: ProviderOptions): Message {
  if (message.role === "assistant") return message;
  if (message.role === "system") return { ...message, providerOptions };
  const content = lastMarked<(typeof message.content)[number]>(message.content, providerOptions);
  const last = content.at(-1);
  // OpenAI's package looks for the mark of a result with images on the result's own parts.
  if (providerOptions.openai && last?.type === "tool-result" && last.output.type === "content") {
    last.output = { ...last.output, value: lastMarked(last.output.value, providerOptions) };
  }
  return { ...message, content } as Message;
}

function lastMarked<Part>(parts: Part[], providerOptions: ProviderOptions): Part[] {
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, providerOptions } : part));
}
