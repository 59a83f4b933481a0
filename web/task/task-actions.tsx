import { CircleStop, MessageSquare, RotateCcw } from "lucide-react";
import type { ReactNode } from "react";
import type { Task } from "../../src/server/wire";
import { api } from "../api/client";
import { isOver } from "../job/phase";
import { Button, type ButtonProps } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Checkbox, TextField } from "../ui/fields";

type Props = { jobId: string } & Pick<ButtonProps, "look">;

export function Steer({
  jobId: id,
  member: to,
  look,
  isOffered,
}: Props & { member: string; isOffered: boolean }): ReactNode {
  return (
    <FormDialog
      trigger={
        isOffered && (
          <Button look={look}>
            <MessageSquare /> Steer
          </Button>
        )
      }
      title={`Steer ${to}`}
      description="It reads this at its next step."
      verb="Send"
      submit={({ text }) =>
        api("POST /jobs/{id}/messages", { id, body: { to, text: text("text"), interrupt: text("interrupt") !== "" } })
      }
    >
      <TextField label="Message" name="text" required />
      <Checkbox label="Interrupt what it is doing" name="interrupt" />
    </FormDialog>
  );
}

export function TaskActions({
  jobId: id,
  task: { name: task, status, owner },
  look,
}: Props & { task: Task }): ReactNode {
  return (
    <>
      {owner && <Steer jobId={id} member={owner} look={look} isOffered={!isOver(status)} />}
      <FormDialog
        trigger={
          (status === "completed" || status === "failed") && (
            <Button look={look}>
              <RotateCcw /> Revise
            </Button>
          )
        }
        title={`Revise ${task}`}
        description="It reopens at a new version. Whatever was built on it is done again."
        verb="Revise"
        submit={({ text }) => api("POST /jobs/{id}/revise", { id, body: { task, instructions: text("text") } })}
      >
        <TextField label="What should change?" name="text" required />
      </FormDialog>
      {!isOver(status) && (
        <FormDialog
          trigger={
            <Button look={look}>
              <CircleStop /> Stop
            </Button>
          }
          title={`Stop ${task}?`}
          description="This also cancels the work under it, and unfinished work that depends on it."
          verb="Stop"
          submit={() => api("POST /jobs/{id}/stop", { id, body: { task } })}
        />
      )}
    </>
  );
}
