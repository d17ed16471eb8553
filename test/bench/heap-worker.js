// Runs in workerd around the built Worker. The peaks fall between two awaits, where no sample can see them, so
// this stops for the inspector just after each large copy is made, while its source is still in use.
export * from "./index.js";
export { default } from "./index.js";

const LARGE = 1024 * 1024;

function stopAfter(owner, name) {
  const original = owner[name];
  owner[name] = function (...given) {
    const result = original.apply(this, given);
    // biome-ignore lint/suspicious/noDebugger: this is the measurement.
    if (given[0]?.length > LARGE || result?.length > LARGE) debugger;
    return result;
  };
}

stopAfter(JSON, "parse");
stopAfter(JSON, "stringify");
stopAfter(TextDecoder.prototype, "decode");
stopAfter(TextEncoder.prototype, "encode");
