import { Dialog } from "@base-ui/react/dialog";
import type { ReactNode } from "react";
import { useFixed } from "../api/queries";
import { Button } from "../ui/actions";
import { Modal } from "../ui/dialog";
import { Scroller } from "../ui/display";

/** An image that a job has stored. It opens at its full size. */
export function JobImage({ jobId, imageId, name }: { jobId: string; imageId: string; name: string }): ReactNode {
  const { data: image, error, refetch } = useFixed("GET /jobs/{id}/images/{imageId}", { id: jobId, imageId });
  if (error) return <Button onClick={() => refetch()}>The image did not load. Try again</Button>;
  // It has its height before it loads, so that what is being read does not move.
  if (!image) return <div className="card size-36 bg-panel" />;
  const src = `data:${image.mediaType};base64,${image.data}`;
  return (
    <Dialog.Root>
      <Dialog.Trigger title={name} className="card h-36 min-w-16 max-w-full cursor-zoom-in overflow-hidden bg-panel">
        <img src={src} alt={name} className="mx-auto max-h-full object-contain" />
      </Dialog.Trigger>
      <Modal title={name} width="max-w-5xl">
        <Scroller className="min-h-0">
          <img src={src} alt={name} className="mx-auto" />
        </Scroller>
        <div className="text-right">
          <Dialog.Close render={<Button>Close</Button>} />
        </div>
      </Modal>
    </Dialog.Root>
  );
}
