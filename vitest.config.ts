import { defineConfig } from "vitest/config";

const project = (name: string, more = {}) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    // Loading the SDKs again for each file would add a minute.
    isolate: false,
    testTimeout: 90_000,
    hookTimeout: 120_000,
    ...more,
  },
});

const withWorker = { globalSetup: "test/support/global-setup.ts" };

export default defineConfig({
  test: {
    // Most of a stack test is waiting, so more run at once than there are cores.
    maxWorkers: 3,
    projects: [
      project("unit"),
      project("stack", withWorker),
      project("features", withWorker),
      project("postgres", withWorker),
      project("redis", withWorker),
      project("long", { ...withWorker, testTimeout: 600_000 }),
      project("browser", { ...withWorker, testTimeout: 180_000, expect: { poll: { timeout: 20_000 } } }),
    ],
  },
});
