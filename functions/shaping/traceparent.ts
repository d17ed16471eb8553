import type { HeaderGrant } from "../route.ts";

export const TRACEPARENT: HeaderGrant = {
  names: ["traceparent"],
  class: "setting",
  use: "Puts the call's span in the caller's trace. A call on the public lane has a span if the operator or the key's owner has set a collector. It has models, counts, times and cost; the owner's also has the prompt and the answer, if they asked for that. No provider is sent the header.",
  kept: "In memory for some seconds, and then by the collector.",
};
