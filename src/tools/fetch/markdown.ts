import { createRequire } from "node:module";
import { runInNewContext } from "node:vm";
import Turndown from "turndown";

const require = createRequire(import.meta.url);
// The package has no types.
const { gfm } = require("@joplin/turndown-plugin-gfm") as { gfm: Turndown.Plugin };

/** Conversion holds up the whole process, and a page can be built to make it slow. */
const CONVERSION_MS = 3000;
const DROPPED = /^(script|style|noscript|template|svg|iframe|object|canvas)$/i;

/** The little that is used of a DOM element, whose types Node does not have. */
interface Element {
  nodeName: string;
  textContent: string | null;
  getAttribute(name: string): string | null;
}

/** A page as Markdown, or as bare text if it is too large or too deeply nested to convert in time. */
export function markdownOf(html: string, url: URL): string {
  const href = /<base\s[^<>]*?href\s*=\s*["']?([^"'\s>]+)/i.exec(html.slice(0, 20_000))?.[1];
  const converter = converterFor(URL.parse(href ?? "", url.href) ?? url);
  try {
    return runInNewContext("convert()", { convert: () => converter.turndown(html) }, { timeout: CONVERSION_MS });
  } catch {
    return html
      .replace(/<(script|style)\b.*?(<\/\1\s*>|$)|<!--.*?(-->|$)/gis, "")
      .replace(/<\/(p|div|li|tr|h\d)>|<br\/?>/gi, "\n")
      .replace(/<[^<>]*>/g, "")
      .replace(/\n\s+/g, "\n");
  }
}

function converterFor(base: URL): Turndown {
  const link = (text: string, target: string | null): string => {
    const url = target === null ? null : URL.parse(target, base.href);
    return url && /^(https?|mailto):$/.test(url.protocol) ? `[${text}](${url.href.replace(/[()]/g, "\\$&")})` : "";
  };
  const converter = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  // A model would copy the backslashes along with a name such as max_tokens.
  converter.escape = (text) => text;
  return converter
    .use(gfm)
    .addRule("dropped", { filter: (node) => DROPPED.test((node as Element).nodeName), replacement: () => "" })
    .addRule("link", {
      filter: "a",
      replacement(content, node) {
        const text = content.trim().replace(/\s*\n\s*/g, " ");
        return (text && link(text, (node as Element).getAttribute("href"))) || content;
      },
    })
    .addRule("image", {
      filter: "img",
      replacement(_content, node) {
        const alt = (node as Element).getAttribute("alt") ?? "";
        return link(alt, (node as Element).getAttribute("src")).replace("[", "![") || alt;
      },
    })
    .addRule("code", {
      filter: "pre",
      // Turndown fences only a `pre` whose first child is a `code`.
      replacement(_content, node) {
        const code = (node as Element).textContent ?? "";
        const fence = "`".repeat((code.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
        return `\n\n${fence}\n${code.trimEnd()}\n${fence}\n\n`;
      },
    });
}
