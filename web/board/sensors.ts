import { MouseSensor, type SensorProps, TouchSensor, useSensor, useSensors } from "@dnd-kit/core";
import { flushSync } from "react-dom";

/** A drop is judged by what was last drawn, so each move is drawn at once. On a busy page it would land short. */
function drawnAtOnce<Options>(props: SensorProps<Options>): SensorProps<Options> {
  return {
    ...props,
    onStart: (point) => flushSync(() => props.onStart(point)),
    onMove: (point) => flushSync(() => props.onMove(point)),
  };
}

class Mouse extends MouseSensor {
  constructor(props: ConstructorParameters<typeof MouseSensor>[0]) {
    super(drawnAtOnce(props));
  }
}

class Touch extends TouchSensor {
  constructor(props: ConstructorParameters<typeof TouchSensor>[0]) {
    super(drawnAtOnce(props));
  }
}

export function useCardSensors(): ReturnType<typeof useSensors> {
  return useSensors(
    useSensor(Mouse, { activationConstraint: { distance: 5 } }),
    useSensor(Touch, { activationConstraint: { delay: 250, tolerance: 5 } }),
  );
}
