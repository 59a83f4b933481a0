import { Dialog } from "@base-ui/react/dialog";
import { useMutation } from "@tanstack/react-query";
import { type KeyboardEvent, type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import { randomId } from "../api/repeats";
import { Button, tell } from "./actions";
import { type Values, valuesOf } from "./fields";
import { DraftContext, useFormDraft } from "./form-draft";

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
  /** What its draft is kept under, beside the title. Default: the page's address. */
  about?: string;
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

function Form<Result>({
  verb,
  submit,
  outcome,
  children,
  draftName,
  close,
}: FormProps<Result> & { draftName(): string; close(): void }): ReactNode {
  const draft = useFormDraft(useState(draftName)[0]);
  const box = useRef<HTMLFormElement>(null);
  // `isPending` is known only at the next render, which a second Enter may come before.
  const isSending = useRef(false);
  const sending = useMutation({
    mutationFn: submit,
    onSuccess() {
      draft.discard();
      if (!outcome) close();
    },
    onError({ message }) {
      isSending.current = false;
      // The form may have gone meanwhile, with the row that it was in.
      if (!box.current) tell(message);
    },
  });
  function cancel(): void {
    draft.discard();
    close();
  }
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
      ref={box}
      className="flex flex-col gap-3"
      onKeyDown={submitOnModEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (isSending.current) return;
        isSending.current = true;
        sending.mutate(valuesOf(event.currentTarget));
      }}
    >
      <DraftContext value={draft}>{children}</DraftContext>
      {Object.keys(draft.earlier).length > 0 && (
        <p className="text-dim text-xs">This holds what you typed earlier. Cancel discards it.</p>
      )}
      {sending.error && (
        <p role="alert" className="whitespace-pre-wrap text-bad">
          {sending.error.message}
        </p>
      )}
      <div className="mt-1 flex justify-end gap-2">
        <Button onClick={cancel}>Cancel</Button>
        <Button type="submit" look="primary" disabled={sending.isPending}>
          {verb}
        </Button>
      </div>
    </form>
  );
}

/** How many forms on the page go by each name. */
const namesakes = new Map<string, number>();

/** Forms that cannot be told apart must not get each other's text, so their drafts last only as long as they do. */
function useDraftName(name: string): () => string {
  const [own] = useState(randomId);
  useEffect(() => {
    const add = (n: number): void => void namesakes.set(name, (namesakes.get(name) ?? 0) + n);
    add(1);
    return () => add(-1);
  }, [name]);
  return () => ((namesakes.get(name) ?? 0) > 1 ? own : name);
}

/** A button that opens a form. What was typed is kept through Escape, a reload and a refusal, and if the button goes away. */
export function FormDialog<Result>({
  trigger,
  ...form
}: FormProps<Result> & { trigger: ReactElement | false }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const draftName = useDraftName(`${form.about ?? location.pathname} ${form.title}`);
  return (
    <Dialog.Root open={isOpen} onOpenChange={setOpen} disablePointerDismissal>
      {trigger && <Dialog.Trigger render={trigger} />}
      <Modal title={form.title} description={form.description}>
        <Form {...form} draftName={draftName} close={() => setOpen(false)} />
      </Modal>
    </Dialog.Root>
  );
}
