import type { ReactNode } from "react";
import type { Autopilot } from "../../src/server/wire";
import { api } from "../api/client";
import { ActionButton, Button } from "../ui/button";
import { Field } from "../ui/fields";
import { FormDialog } from "../ui/form-dialog";
import { Secret } from "../ui/secret";

export function Webhook({ rule: { id, hasWebhook } }: { rule: Autopilot }): ReactNode {
  return (
    <span className="flex gap-2">
      <FormDialog
        trigger={<Button>{hasWebhook ? "New secret" : "Set up"}</Button>}
        title="Webhook"
        description="A signed POST fires this autopilot. A new secret replaces any old one."
        verb="Make a secret"
        submit={() => api("PUT /autopilots/{id}/webhook", { id })}
        outcome={({ path, secret }) => (
          <>
            <Field label="Address" readOnly value={location.origin + path} />
            <Secret label="Secret" value={secret} />
          </>
        )}
      />
      {hasWebhook && <ActionButton act={() => api("DELETE /autopilots/{id}/webhook", { id })}>Remove</ActionButton>}
    </span>
  );
}
