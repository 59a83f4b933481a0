import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { Redirect } from "wouter";
import type { LinkPreview, Me } from "../../src/server/wire";
import { Button } from "../ui/actions";
import { Loaded, Loading } from "../ui/states";
import mark from "./mark.svg";

/** A login link is its own credential, so these two requests lie outside the API. */
async function ask(path: string, method: "GET" | "POST"): Promise<Response> {
  const response = await fetch(path + location.search, { method }).catch(() => {
    throw new Error("The server cannot be reached. Check that muster serve is running.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered with status ${response.status}.`);
}

function Frame({ children }: { children: ReactNode }): ReactNode {
  return (
    <main className="mx-auto grid h-dvh max-w-sm content-center justify-items-center gap-3 p-6 text-center">
      <img src={mark} alt="" className="size-10" />
      <h1 className="font-semibold text-lg">Sign in to Muster</h1>
      {children}
    </main>
  );
}

export function SignedOut({ why }: { why?: string }): ReactNode {
  return (
    <Frame>
      {why && (
        <p role="alert" className="font-medium">
          {why}
        </p>
      )}
      <p className="text-dim">Ask an admin for a sign-in link, or run this on the server's machine to make one.</p>
      <code className="card code bg-panel px-3 py-1.5">muster login</code>
    </Frame>
  );
}

function Offer({ name, next, current }: { name: string; next: string; current?: Me }): ReactNode {
  const isSent = useRef(false);
  const [error, setError] = useState<Error>();
  async function signIn(): Promise<void> {
    if (isSent.current) return;
    isSent.current = true;
    try {
      await ask("/sign-in", "POST");
      // A new page holds nothing of whoever was signed in before, and the link leaves the history.
      location.replace(next);
    } catch (refusal) {
      isSent.current = false;
      setError(refusal as Error);
    }
  }
  return (
    <Frame>
      <p className="text-dim">This link works once. {current && `This browser is signed in as ${current.name} now.`}</p>
      <Button look="primary" autoFocus onClick={signIn}>
        <span className="max-w-72 truncate">Sign in as {name}</span>
      </Button>
      {error && (
        <p role="alert" className="text-bad">
          {error.message}
        </p>
      )}
    </Frame>
  );
}

/** The page of a login link. Opening it spends nothing; its button does. */
export function SignIn({ me }: { me: UseQueryResult<Me> }): ReactNode {
  const link = useQuery({
    queryKey: ["sign-in"],
    queryFn: async (): Promise<LinkPreview> => (await ask("/sign-in/preview", "GET")).json(),
  });
  if (me.isPending) return <Loading />;
  return (
    <Loaded query={link}>
      {({ name, next }) => {
        if (name !== null) return <Offer name={name} next={next} current={me.data} />;
        if (me.data) return <Redirect to={next} replace />;
        return <SignedOut why={location.search && "This link has been used, or is more than a day old."} />;
      }}
    </Loaded>
  );
}
