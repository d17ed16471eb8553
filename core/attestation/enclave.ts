import { z } from "zod";

/** How a provider proves what it runs, and what the operator allows it to run. */
export const Enclave = z.strictObject({});
