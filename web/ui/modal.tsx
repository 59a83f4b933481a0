import { Dialog } from "@base-ui/react/dialog";
import type { ReactNode } from "react";

interface ModalProps {
  title: string;
  description?: string;
  children: ReactNode;
}

/** The box of a `Dialog.Root`. */
export function Modal({ title, description, children }: ModalProps): ReactNode {
  return (
    <Dialog.Portal>
      <Dialog.Backdrop className="fixed inset-0 z-30 bg-[#0007]" />
      <Dialog.Popup className="card fixed inset-x-3 top-[8dvh] z-40 mx-auto flex max-h-[84dvh] max-w-lg flex-col gap-3 overflow-auto p-5 shadow-2xl outline-none">
        <div>
          <Dialog.Title className="font-semibold text-base">{title}</Dialog.Title>
          {description && <Dialog.Description className="mt-1 text-dim">{description}</Dialog.Description>}
        </div>
        {children}
      </Dialog.Popup>
    </Dialog.Portal>
  );
}
