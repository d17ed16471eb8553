import { rotateKey } from "../services/keyring/rotate.ts";
import type { Job } from "./job.ts";

/** Makes a new receipt key each week. The retention job destroys the private half of the old one. */
export const keyRotation: Job = {
  name: "key-rotation",
  step: async (ctx) => ({ counts: { rotated: await rotateKey(ctx) }, cursor: null }),
};
