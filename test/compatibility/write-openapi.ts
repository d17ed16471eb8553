// `npm run snapshot:openapi`
import { existsSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { breaksBetween, currentDocument, readSnapshot, SNAPSHOT, snapshotText } from "./openapi.ts";

const { values } = parseArgs({ options: { "accept-breaks": { type: "boolean" } } });
const document = currentDocument();
const breaks = existsSync(SNAPSHOT) ? breaksBetween(readSnapshot(), document) : [];
for (const line of breaks) console.error(line);
if (breaks.length > 0 && !values["accept-breaks"]) {
  console.error(
    "These would break callers, so the snapshot was kept. If they are meant, add `-- --accept-breaks`.",
  );
  process.exit(1);
}
writeFileSync(SNAPSHOT, snapshotText(document));
console.log(`Wrote test/fixtures/openapi.json, with ${Object.keys(document.paths).length} paths.`);
