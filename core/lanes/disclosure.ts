import { z } from "zod";

export const Disclosure = z.strictObject({});
