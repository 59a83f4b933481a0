import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components, defaultUrlTransform } from "react-markdown";
import remarkGfm from "remark-gfm";

const MENTION = /^mention:\/\//i;

function Heading({ children }: { children?: ReactNode }): ReactNode {
  return <p className="font-semibold">{children}</p>;
}

const COMPONENTS: Components = {
  // The page keeps its own outline.
  ...{ h1: Heading, h2: Heading, h3: Heading, h4: Heading, h5: Heading, h6: Heading },
  a({ href, children }) {
    if (!href) return children;
    if (MENTION.test(href)) return <span className="rounded bg-busy/10 px-1 font-medium text-busy">{children}</span>;
    return (
      <a href={href} target="_blank" rel="noreferrer nofollow">
        {children}
      </a>
    );
  },
  // Loading an image would tell its host who read this, and whatever an agent put in the address.
  img: ({ alt }) => <span className="text-dim">[image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** HTML in the text is shown as it was written. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="prose">
      <ReactMarkdown
        remarkPlugins={[remarkGfm]}
        components={COMPONENTS}
        urlTransform={(url) => (MENTION.test(url) ? url : defaultUrlTransform(url))}
      >
        {text}
      </ReactMarkdown>
    </div>
  );
});
