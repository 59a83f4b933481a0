import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Approval, JobListing } from "../../src/server/wire";
import { api } from "../api/client";
import { Button } from "../ui/actions";
import { FormDialog } from "../ui/dialog";

/** The choice itself is made beside the diffs, so from anywhere else this only leads there. */
export function PickAnswers({ job: { id }, approval }: { job: Pick<JobListing, "id">; approval: Approval }): ReactNode {
  const [location] = useLocation();
  const address = `/jobs/${id}`;
  return (
    <div className="flex flex-wrap gap-2">
      {location !== address && location !== `${address}/attempts` && (
        <Link href={`${address}/attempts`} className="button" data-look="primary">
          Compare and pick
        </Link>
      )}
      <FormDialog
        trigger={<Button>Keep none</Button>}
        title="Keep none of the attempts?"
        description="The job fails. Each attempt's work stays on its own branch."
        verb="Keep none"
        submit={() => api("POST /jobs/{id}/approvals/{approvalId}/deny", { id, approvalId: approval.id, body: {} })}
      />
    </div>
  );
}
