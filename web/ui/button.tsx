import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import type { ComponentProps, ReactNode } from "react";
import { tell } from "./toasts";

export type ButtonProps = ComponentProps<"button"> & { look?: "primary" | "quiet" };

export function Button({ look, ...props }: ButtonProps): ReactNode {
  return <button type="button" className="button" data-look={look} {...props} />;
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
