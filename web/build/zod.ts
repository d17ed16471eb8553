// Stands for "zod" in the site. Left alone, zod compiles schemas with `new Function`, which the policy forbids.
import { config } from "zod/v4";

config({ jitless: true });

export * from "zod/v4";
