// The process that the soak kills: the stack of `waybill dev`, with its cron triggers and an inspector.
import { readFileSync } from "node:fs";
import { startStack } from "../../cli/local/stack.ts";

const { wrapperFile, ...options } = JSON.parse(process.argv[2]);
const stack = await startStack({
  ...options,
  wrapper: wrapperFile && readFileSync(wrapperFile, "utf8"),
  variables: {},
  onProgress() {},
  onLog: (line) => console.error(line),
});
stack.startCron();
console.log(JSON.stringify({ adminToken: stack.adminToken }));
