import type { ReactNode } from "react";
import type { Autopilot, Webhook as Made } from "../../src/server/wire";
import { api } from "../api/client";
import { CopyField } from "../shell/copy";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";

function Instructions({ url, secret }: Made): ReactNode {
  return (
    <>
      <CopyField label="Address" value={url} />
      <CopyField label="Secret" value={secret} isSecret />
      <p>Send each POST with these two headers. GitHub adds its own, so it needs only the address and the secret.</p>
      <dl className="card flex flex-col bg-panel p-3">
        <dt className="code">X-Hub-Signature-256: sha256=HEX</dt>
        <dd className="mb-2 text-dim">HEX is the HMAC-SHA256 of the body, under the secret.</dd>
        <dt className="code">X-Muster-Delivery: ID</dt>
        <dd className="text-dim">ID is new for each event. One that comes again fires nothing.</dd>
      </dl>
    </>
  );
}

export function Webhook({ rule: { id, hasWebhook } }: { rule: Autopilot }): ReactNode {
  return (
    <span className="flex gap-2">
      <FormDialog
        trigger={<Button>{hasWebhook ? "New secret" : "Set up"}</Button>}
        title="Webhook"
        description="A signed POST fires this autopilot. A new secret replaces any old one."
        verb="Make a secret"
        submit={() => api("PUT /autopilots/{id}/webhook", { id })}
        outcome={(made) => <Instructions {...made} />}
      />
      <FormDialog
        trigger={hasWebhook && <Button>Remove</Button>}
        title="Remove the webhook?"
        description="Its secret stops working, and cannot be brought back."
        verb="Remove"
        submit={() => api("DELETE /autopilots/{id}/webhook", { id })}
      />
    </span>
  );
}
