import type { ReactNode } from "react";
import mark from "./mark.svg";

export function SignedOut(): ReactNode {
  return (
    <main className="mx-auto grid h-dvh max-w-sm content-center justify-items-center gap-3 p-6 text-center">
      <img src={mark} alt="" className="size-10" />
      <h1 className="font-semibold text-lg">Sign in to Muster</h1>
      <p className="text-dim">Open a sign-in link. Run this on the server's machine to make one, or ask an admin.</p>
      <code className="card code bg-panel px-3 py-1.5">muster login</code>
    </main>
  );
}
