import { CircleStop, MessageSquare, RotateCcw } from "lucide-react";
import type { ReactNode } from "react";
import type { Task } from "../../src/server/wire";
import { api } from "../api/client";
import { isOver } from "../job/phase";
import { Button, type ButtonProps } from "../ui/actions";
import { FormDialog } from "../ui/dialog";
import { Checkbox, TextField } from "../ui/fields";

/** `isAsking`: the member has a question open. */
type Props = { jobId: string; isAsking: boolean } & Pick<ButtonProps, "look">;

export function Steer({
  jobId: id,
  member: to,
  look,
  isOffered,
  isAsking,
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
      about={id}
      description={
        isAsking
          ? `This does not answer ${to}'s question. It reads this once you have answered or declined that.`
          : "It reads this at its next step."
      }
      verb="Send"
      submit={({ text }) =>
        api("POST /jobs/{id}/messages", {
          id,
          body: { to, text: text("text"), interrupt: text("interrupt") !== "", answers: null },
        })
      }
    >
      <TextField label="Message" name="text" required />
      <Checkbox
        label={isAsking ? "Interrupt it, and drop its question" : "Interrupt what it is doing"}
        name="interrupt"
      />
    </FormDialog>
  );
}

export function TaskActions({
  jobId: id,
  task: { name: task, status, owner },
  look,
  isAsking,
  isRevisable,
}: Props & { task: Task; isRevisable: boolean }): ReactNode {
  return (
    <>
      {owner && <Steer jobId={id} member={owner} look={look} isAsking={isAsking} isOffered={!isOver(status)} />}
      <FormDialog
        trigger={
          isRevisable && (
            <Button look={look}>
              <RotateCcw /> Revise
            </Button>
          )
        }
        title={`Revise ${task}`}
        about={id}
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
