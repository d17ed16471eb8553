// `npm run fixtures`
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/compatibility/record/*.ts"],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
