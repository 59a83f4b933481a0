import { Toast } from "@base-ui/react/toast";
import { X } from "lucide-react";
import type { ReactNode } from "react";

const toasts = Toast.createToastManager();

export function tell(description: string): void {
  toasts.add({ description, timeout: 8000 });
}

function List(): ReactNode {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root key={toast.id} toast={toast} className="card flex items-start gap-2 p-3 shadow-lg">
      <Toast.Description className="min-w-0 flex-1" />
      <Toast.Close aria-label="Close" className="p-1 text-dim">
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={toasts}>
      <Toast.Viewport className="fixed right-4 bottom-4 z-50 grid w-80 gap-2">
        <List />
      </Toast.Viewport>
    </Toast.Provider>
  );
}
