import type { ReactNode } from "react";
import type { Job } from "../../src/server/wire";
import { trailOf } from "../job/addresses";
import { isOver } from "../job/phase";
import { Steer } from "../task/task-actions";
import { Page, Section } from "../ui/page";
import { Status } from "../ui/status";
import { useParam } from "../ui/use-param";
import { Transcript } from "./transcript";

export function MemberPage({ job }: { job: Job }): ReactNode {
  const [name] = useParam("member");
  const member = job.members.find((each) => each.name === name);
  return (
    <Page
      key={name}
      title={name}
      trail={trailOf(job.id)}
      width="max-w-4xl"
      actions={member && job.canManage && <Steer jobId={job.id} member={name} isOffered={!isOver(job.status)} />}
    >
      <Section title="Transcript" actions={member && <Status state={member.status} />}>
        <Transcript job={job} member={name} />
      </Section>
    </Page>
  );
}
