import { randomUUID } from "./crypto.js";

/** No person writes in the simulator's files, so it never matters when a process died. */
export class Liveness {
  readonly name = randomUUID();
  hold() {}
  release() {}
}

export const aliveUntil = () => Infinity;
