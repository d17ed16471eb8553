import { parseArgs } from "node:util";

export const { values: flags } = parseArgs({
  options: {
    rounds: { type: "string", default: "5" },
    seconds: { type: "string", default: "4" },
    only: { type: "string" },
    "database-url": { type: "string" },
    "provider-port": { type: "string", default: "0" },
    "peer-url": { type: "string" },
    "peer-model": { type: "string", default: "bench" },
    "peer-header": { type: "string", multiple: true, default: [] },
  },
});
