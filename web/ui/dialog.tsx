import { Dialog } from "@base-ui/react/dialog";
import { useMutation } from "@tanstack/react-query";
import { type KeyboardEvent, type ReactElement, type ReactNode, useState } from "react";
import { Button } from "./actions";
import { type Values, valuesOf } from "./fields";

interface ModalProps {
  title: string;
  description?: string;
  width?: "max-w-lg" | "max-w-5xl";
  children: ReactNode;
}

/** The box of a `Dialog.Root`. */
export function Modal({ title, description, width = "max-w-lg", children }: ModalProps): ReactNode {
  return (
    <Dialog.Portal>
      <Dialog.Backdrop className="fixed inset-0 z-30 bg-[#0007]" />
      <Dialog.Popup
        className={`card fixed inset-x-3 top-[8dvh] z-40 mx-auto flex max-h-[84dvh] flex-col gap-3 overflow-auto p-5 shadow-2xl outline-none ${width}`}
      >
        <div>
          <Dialog.Title className="font-semibold text-base">{title}</Dialog.Title>
          {description && <Dialog.Description className="mt-1 text-dim">{description}</Dialog.Description>}
        </div>
        {children}
      </Dialog.Popup>
    </Dialog.Portal>
  );
}

interface FormProps<Result> {
  title: string;
  description?: string;
  /** The label of the button that submits. */
  verb: string;
  submit(values: Values): Promise<Result>;
  /** Keeps the dialog open on what came back. */
  outcome?(result: Result): ReactNode;
  children?: ReactNode;
}

export function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.requestSubmit();
}

function Form<Result>({ verb, submit, outcome, children, close }: FormProps<Result> & { close(): void }): ReactNode {
  const sending = useMutation({ mutationFn: submit, onSuccess: () => outcome ?? close() });
  if (sending.isSuccess && outcome) {
    return (
      <>
        {outcome(sending.data)}
        <div className="text-right">
          <Button autoFocus onClick={close}>
            Done
          </Button>
        </div>
      </>
    );
  }
  return (
    <form
      className="flex flex-col gap-3"
      onKeyDown={submitOnModEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(valuesOf(event.currentTarget));
      }}
    >
      {children}
      {sending.error && (
        <p role="alert" className="whitespace-pre-wrap text-bad">
          {sending.error.message}
        </p>
      )}
      <div className="mt-1 flex justify-end gap-2">
        <Button onClick={close}>Cancel</Button>
        <Button type="submit" look="primary" disabled={sending.isPending}>
          {verb}
        </Button>
      </div>
    </form>
  );
}

/** A button that opens a form. What was typed is kept through a refusal, and if the button goes away meanwhile. */
export function FormDialog<Result>({
  trigger,
  ...form
}: FormProps<Result> & { trigger: ReactElement | false }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <Dialog.Root open={isOpen} onOpenChange={setOpen} disablePointerDismissal>
      {trigger && <Dialog.Trigger render={trigger} />}
      <Modal title={form.title} description={form.description}>
        <Form {...form} close={() => setOpen(false)} />
      </Modal>
    </Dialog.Root>
  );
}
