import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Enclave } from "../../core/attestation/enclave.ts";
import { Report } from "../../core/attestation/evidence.ts";
import { allowsSimulated } from "../../core/attestation/standing.ts";
import { verifyEvidence } from "../../core/attestation/verify.ts";
import { encryptedFields, plaintextBytes } from "../../core/e2ee/protocol.ts";
import { DAY_MS } from "../../core/time.ts";
import * as sdk from "../../sdk/encrypted-fields.ts";
import { decryptField, encryptField, newKeys, reportOf, SIMULATED } from "../support/enclave.ts";
import {
  amdRoots,
  BOOT,
  INTEL_ROOT,
  NOW,
  runtimeEvent,
  SNP_BUILD,
  STRANGER,
  snpQuote,
  TDX_BUILD,
  tdxQuote,
} from "../support/hardware.ts";

const NONCE = "0f".repeat(32);
const keys = newKeys();

function judge(report, { measurements = [TDX_BUILD, SNP_BUILD], nonce = NONCE, ...standard } = {}) {
  const allowed = Enclave.parse({ measurements }).measurements;
  const roots = { intel: INTEL_ROOT, amd: amdRoots() };
  return verifyEvidence(
    { nonce, report: Report.parse(report) },
    { measurements: allowed, now: NOW, subtle: crypto.subtle, roots, ...standard },
  );
}
const judgeQuote = (quote, standard) => judge(reportOf(NONCE, { keys, quote }), standard);
const refusal = (outcome, reason) => ({ outcome, reason: expect.stringMatching(reason) });

describe.each([
  ["TDX", tdxQuote(), TDX_BUILD, "quote", 48 + 584 + 4 + 128],
  ["SEV-SNP", snpQuote(), SNP_BUILD, "report", 1184],
])("%s", (_name, quote, build, field, signedBytes) => {
  test("bound evidence passes, and gives the X25519 key", async () => {
    expect(await judgeQuote(quote)).toMatchObject({
      outcome: "passed",
      measurements: build,
      e2eeKey: keys.hex,
    });
  });

  test("the vendor's pinned root refuses another root's evidence", async () => {
    expect(await judgeQuote(quote, { roots: undefined })).toMatchObject(
      refusal("invalid_evidence", /issuer|roots/),
    );
  });

  test("an empty list allows nothing, and what was seen can be copied into one", async () => {
    const { outcome, measurements } = await judgeQuote(quote, { measurements: [] });
    expect(outcome).toBe("not_allowed");
    expect(await judgeQuote(quote, { measurements: [measurements] })).toMatchObject({ outcome: "passed" });
  });

  test("another nonce, another key and expired keys are refused", async () => {
    expect(await judgeQuote(quote, { nonce: "1f".repeat(32) })).toMatchObject({ outcome: "not_bound" });
    const swapped = reportOf(NONCE, { quote });
    swapped.attestation.evidence = reportOf(NONCE, { keys, quote }).attestation.evidence;
    expect(await judge(swapped)).toMatchObject({ outcome: "not_bound" });
    expect(await judge(reportOf(NONCE, { quote, notAfter: NOW / 1000 }))).toMatchObject({
      outcome: "keys_expired",
    });
  });

  test.each([-32, 32])("its certificates do not hold %i days from now", async (days) => {
    const appraisal = await judgeQuote(quote, { now: NOW + days * DAY_MS });
    expect(appraisal).toMatchObject(refusal("invalid_evidence", /expired|not yet valid/));
  });

  test("any flipped bit, and any cut, is invalid", async () => {
    const damage = fc.tuple(fc.nat(signedBytes - 1), fc.nat(7), fc.boolean());
    const isInvalid = async ([at, bit, isCut]) => {
      const report = reportOf(NONCE, { keys, quote });
      const bytes = Buffer.from(report.attestation.evidence[field], "hex");
      bytes[at] ^= 1 << bit;
      report.attestation.evidence[field] = bytes.subarray(0, isCut ? at : undefined).toString("hex");
      expect(await judge(report)).toMatchObject({ outcome: "invalid_evidence" });
    };
    await fc.assert(fc.asyncProperty(damage, isInvalid), { seed: 7, numRuns: 20 });
  });
});

const other = runtimeEvent("compose-hash", "ee".repeat(32));

test.each([
  ["a TD that can be debugged", { isDebug: true }, "invalid_evidence", /Debug/],
  ["a revoked platform key", { isRevoked: true }, "invalid_evidence", /revoked/i],
  ["a revoked TCB", { status: "Revoked" }, "invalid_evidence", /Revoked/],
  ["an outdated TCB", { status: "OutOfDate" }, "not_allowed", /in tcb_statuses\./],
  ["another application", { events: [other] }, "not_allowed", /in compose_hash\./],
  ["a log of another boot", { events: [other], log: BOOT }, "invalid_evidence", /RTMR3/],
  [
    "a payload changed beside its digest",
    { events: [other], log: [{ ...BOOT[1], digest: other.digest }] },
    "invalid_evidence",
    /RTMR3/,
  ],
  ["an application that names another later", { events: [other, BOOT[1]] }, "not_allowed", /compose_hash/],
  [
    "one that also hides its own name",
    { events: [{ ...other, event_type: 1 }, BOOT[1]] },
    "not_allowed",
    /compose_hash/,
  ],
  [
    "or moves its payload into its name",
    { events: [runtimeEvent("compose-hash:a", "ee"), BOOT[1]] },
    "invalid_evidence",
    /ambiguous/,
  ],
])("TDX refuses %s", async (_name, options, outcome, reason) => {
  expect(await judgeQuote(tdxQuote(options))).toMatchObject(refusal(outcome, reason));
});

test("TDX reads version 2 of dstack's events", async () => {
  const text = `{"name":"compose-hash","payload":"${TDX_BUILD.compose_hash}","type":134217729}`;
  const event = { ...BOOT[1], version: 2, digest: createHash("sha384").update(text).digest("hex") };
  expect(await judgeQuote(tdxQuote({ events: [event] }))).toMatchObject({ outcome: "passed" });
});

test("an operator can pin the service that gives an application its keys", async () => {
  const info = (id) => `{"name":"kms","id":"${id}"}`;
  const from = (id) => runtimeEvent("key-provider", Buffer.from(info(id)).toString("hex"));
  const key_provider = createHash("sha256").update(info("aa")).digest("hex");
  const outcomeOf = async (...events) => {
    const quote = tdxQuote({ events: [BOOT[1], ...events] });
    return (await judgeQuote(quote, { measurements: [{ ...TDX_BUILD, key_provider }] })).outcome;
  };
  const hidden = {
    ...from("bb"),
    event: 'key-provider:{"name"',
    event_payload: from("bb").event_payload.slice(16),
  };
  expect([
    await outcomeOf(from("aa"), BOOT[2]),
    await outcomeOf(from("bb"), from("aa")),
    await outcomeOf(BOOT[2], from("aa")),
    await outcomeOf(hidden, from("aa")),
  ]).toEqual(["passed", "not_allowed", "not_allowed", "invalid_evidence"]);
});

test("an operator can allow a TCB status", async () => {
  const measurements = [{ ...TDX_BUILD, tcb_statuses: ["UpToDate", "OutOfDate"] }];
  expect(await judgeQuote(tdxQuote({ status: "OutOfDate" }), { measurements })).toMatchObject({
    outcome: "passed",
  });
});

test.each([
  ["a guest that can be debugged", { fields: { 10: [0x0b] } }, "invalid_evidence", /debugging/],
  ["a migration agent", { fields: { 10: [0x07] } }, "invalid_evidence", /migration/],
  ["a VLEK", { fields: { 72: [4] } }, "invalid_evidence", /not signed by a VCEK/],
  ["another chip's VCEK", { fields: { 417: [0] } }, "invalid_evidence", /another chip/],
  ["a TCB above its VCEK's", { fields: { 390: [9] } }, "invalid_evidence", /another snp version/],
  ["a stranger's ASK", { askSigner: STRANGER }, "invalid_evidence", /ASK is not signed/],
  ["a stranger's VCEK", { vcekSigner: STRANGER }, "invalid_evidence", /VCEK is not signed/],
  ["a report from a lower privilege", { fields: { 48: [2] } }, "not_allowed", /in vmpl\./],
  ["a guest launched under older firmware", { fields: { 502: [7] } }, "not_allowed", /in minimum_tcb\./],
  ["another image", { fields: { 145: [0] } }, "not_allowed", /in measurement\./],
])("SEV-SNP refuses %s", async (_name, options, outcome, reason) => {
  expect(await judgeQuote(snpQuote(options))).toMatchObject(refusal(outcome, reason));
});

test.each([
  [7, "passed"],
  [9, "not_allowed"],
])("SEV-SNP firmware 8, against a minimum of %i, is %s", async (snp, outcome) => {
  const measurements = [{ ...SNP_BUILD, minimum_tcb: { ...SNP_BUILD.minimum_tcb, snp } }];
  expect(await judgeQuote(snpQuote(), { measurements })).toMatchObject({ outcome });
});

test("Turin has its own order of versions, and a short chip id", async () => {
  const quote = snpQuote({ chipId: "cc".repeat(8), fields: { 384: [2, 3, 1, 8, 0, 0, 0, 200] } });
  const standard = { measurements: [{ ...SNP_BUILD, product: "Turin" }], roots: { amd: amdRoots("Turin") } };
  expect(await judgeQuote(quote, standard)).toMatchObject({
    outcome: "passed",
    measurements: { minimum_tcb: { fmc: 2 } },
  });
});

test("simulated evidence counts only on a local stack that asked for it", async () => {
  expect(await judge(reportOf(NONCE), SIMULATED)).toMatchObject({ outcome: "simulation_refused" });
  expect(await judge(reportOf(NONCE), { ...SIMULATED, allowSimulated: true })).toMatchObject({
    outcome: "passed",
  });
  const allowed = [true, false].flatMap((SIMULATED_ATTESTATION) =>
    [true, false].map((ON_CLOUDFLARE) => allowsSimulated({ SIMULATED_ATTESTATION, ON_CLOUDFLARE })),
  );
  expect(allowed).toEqual([false, true, false, false]);
});

test("an allow-list takes hex as tools print it, and must cover the application", async () => {
  const measurements = [{ ...TDX_BUILD, mrtd: ` 0x${TDX_BUILD.mrtd.toUpperCase()}\n` }];
  expect(await judgeQuote(tdxQuote(), { measurements })).toMatchObject({ outcome: "passed" });
  const partial = { measurements: [{ ...TDX_BUILD, compose_hash: undefined }] };
  expect(() => Enclave.parse(partial)).toThrow(/or compose_hash is required/);
});

test("any text crosses between the SDK's cipher and the stand-in's, and its size can be told", async () => {
  const own = await sdk.newKeyPair();
  const place = { model: "m", nonce: NONCE, ts: 1, field: "f" };
  const crosses = async (text) => {
    const sent = await sdk.encryptField(text, keys.hex, place);
    expect(plaintextBytes(sent)).toBe(Buffer.byteLength(text));
    expect(decryptField(sent, keys, { ...place, purpose: "aci.e2ee.request.v2" })).toBe(text);
    const reply = encryptField(text, own.publicKey, { ...place, id: "", purpose: "aci.e2ee.response.v2" });
    expect(await sdk.decryptField(reply, own, { ...place, id: "" })).toBe(text);
  };
  const examples = [[""], ["\ufeffa"]];
  await fc.assert(fc.asyncProperty(fc.string({ unit: "binary" }), crosses), {
    seed: 7,
    numRuns: 25,
    examples,
  });
});

test("no message with a word in the clear passes for an encrypted one", () => {
  const name = fc.constantFrom("role", "content", "reasoning", "refusal", "tool_calls", "audio");
  const value = fc.constantFrom("word", ["word"], { data: "word" }, `${"00".repeat(60)}word`);
  const isCaught = (kind, field, said) =>
    encryptedFields({ choices: [{ [kind]: { [field]: said } }] }) === null;
  fc.assert(fc.property(fc.constantFrom("message", "delta"), name, value, isCaught), { seed: 7 });
});
