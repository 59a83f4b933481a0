import type { Node } from "../node.js";
import { world } from "../world.js";

export const openStore = async () => (world.scheduler.current as Node).link;
