// Runs in workerd around the built Worker. The peaks fall between two awaits, where no sample can see them, so
// this stops for the inspector just after each large copy is made, while its source is still in use.
export * from "./index.js";
export { default } from "./index.js";

const LARGE = 1024 * 1024;

const isLarge = (given, result) => given[0]?.length > LARGE || result?.length > LARGE;

/** A buffer that is filled a piece at a time is all there from the first piece. */
const isFirstPiece = ([, buffer]) => buffer.byteOffset === 0 && buffer.length > LARGE;

function stopAfter(owner, name, mustStop = isLarge) {
  const original = owner[name];
  owner[name] = function (...given) {
    const result = original.apply(this, given);
    // biome-ignore lint/suspicious/noDebugger: this is the measurement.
    if (mustStop(given, result)) debugger;
    return result;
  };
}

stopAfter(JSON, "parse");
stopAfter(JSON, "stringify");
stopAfter(TextDecoder.prototype, "decode");
stopAfter(TextEncoder.prototype, "encode");
stopAfter(TextEncoder.prototype, "encodeInto", isFirstPiece);

// A buffer is freed once it has been copied, so here the peak comes first.
const { transfer } = ArrayBuffer.prototype;
ArrayBuffer.prototype.transfer = function (size) {
  // biome-ignore lint/suspicious/noDebugger: this is the measurement.
  if (this.byteLength > LARGE) debugger;
  return transfer.call(this, size);
};
