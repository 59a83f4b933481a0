import { Toast } from "@base-ui/react/toast";
import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

export type ButtonProps = ComponentProps<"button"> & { look?: "primary" | "quiet" };

/** It takes only the first click of a double click. By the second, another button may be under the pointer. */
export function Button({ look, onClick, ...props }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className="button aria-disabled:opacity-60"
      data-look={look}
      onClick={(event) => (event.detail > 1 ? event.preventDefault() : onClick?.(event))}
      {...props}
    />
  );
}

/** A request that changes something, outside a form. A refusal is shown as a toast. */
export function useAction<Given = void>(
  act: (given: Given) => Promise<unknown>,
): UseMutationResult<unknown, Error, Given> {
  return useMutation({ mutationFn: act, onError: (error) => tell(error.message) });
}

export function ActionButton({ act, ...props }: ButtonProps & { act(): Promise<unknown> }): ReactNode {
  const { mutate, isPending } = useAction(act);
  return <Button disabled={isPending} onClick={() => mutate()} {...props} />;
}

const toasts = Toast.createToastManager();

export function tell(description: string): void {
  toasts.add({ description, timeout: 8000 });
}

function List(): ReactNode {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root key={toast.id} toast={toast} className="card flex items-start gap-2 p-3 shadow-lg">
      <Toast.Description className="min-w-0 flex-1" />
      <Toast.Close aria-label="Close" aria-hidden={false} className="p-1 text-dim">
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={toasts}>
      {/* At the bottom they would cover a conversation's Send button. */}
      <Toast.Viewport className="fixed top-24 right-4 z-50 grid w-80 gap-2">
        <List />
      </Toast.Viewport>
    </Toast.Provider>
  );
}
