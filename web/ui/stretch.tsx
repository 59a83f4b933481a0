import { type ReactNode, useState } from "react";
import { Button } from "./button";

const STRETCH = 50;

interface Stretch {
  most: number;
  lengthen(): void;
}

/** How much of a list that runs from newest to oldest is asked for. */
export function useStretch(): Stretch {
  const [most, setMost] = useState(STRETCH);
  return { most, lengthen: () => setMost(most + STRETCH) };
}

export function ShowOlder({ stretch, shown }: { stretch: Stretch; shown: unknown[] | undefined }): ReactNode {
  return (
    shown?.length === stretch.most && (
      <div className="text-center">
        <Button onClick={stretch.lengthen}>Show older</Button>
      </div>
    )
  );
}
