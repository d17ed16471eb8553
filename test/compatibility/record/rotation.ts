import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { scratchDir } from "../../support/database.ts";
import { record } from "../fixtures.ts";
import { firstChangeOf } from "../rotation.ts";

record("rotation-1", () => async () => {
  const [file, secret] = [join(scratchDir(), "rotation.json"), "a made-up secret, which protects nothing"];
  vi.stubEnv("APP_SECRET", secret);
  await firstChangeOf(file, secret);
  return { "rotation.json": readFileSync(file, "utf8") };
});
