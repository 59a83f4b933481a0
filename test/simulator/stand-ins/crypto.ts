import { world } from "../world.js";

export { createHash } from "node:crypto";

export const randomBytes = (size: number) =>
  Buffer.from(Array.from({ length: size }, () => world.random.between(0, 255)));

export const randomUUID = () =>
  randomBytes(15)
    .toString("hex")
    .replace(/(.{8})(.{4})(.{3})(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
