import { world } from "../world.js";

export const hostname = () => world.scheduler.current.machine;
