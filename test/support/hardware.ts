// TDX quotes and SEV-SNP reports in the vendors' formats, signed under roots that are made here.
import { constants, createHash, generateKeyPairSync, sign } from "node:crypto";

export const NOW = Date.UTC(2030, 0, 1);
const [FROM, UNTIL] = ["291201000000Z", "300201000000Z"];

const bytes = (hex) => Buffer.from(hex, "hex");
const hash = (name, ...parts) => createHash(name).update(Buffer.concat(parts)).digest();
const little = (size, value) =>
  Buffer.from(Array.from({ length: size }, (_, at) => Math.floor(value / 256 ** at) % 256));

/** `size` zero bytes, with these at their offsets. */
function laidOut(size, fields) {
  const whole = Buffer.alloc(size);
  for (const [at, value] of Object.entries(fields)) whole.set(value, Number(at));
  return whole;
}

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const sequence = (...parts) => der(0x30, ...parts);
const integer = (value) => der(2, value < 128 ? [value] : [0, value]);
function oid(text) {
  const [first, second, ...rest] = text.split(".").map(Number);
  const base128 = (arc, more = 0) => [...(arc > 127 ? base128(arc >> 7, 128) : []), (arc & 127) | more];
  return der(6, [first * 40 + second, ...rest.flatMap((arc) => base128(arc))]);
}
const nameOf = ({ name }) => sequence(der(0x31, sequence(oid("2.5.4.3"), der(0x0c, name))));
const extension = (id, value) => sequence(oid(id), der(4, value));
const IS_CA = extension("2.5.29.19", sequence(der(1, [255])));

const party = (name, type, options) => ({ name, ...generateKeyPairSync(type, options) });
const algorithmOf = ({ privateKey }) =>
  sequence(oid(privateKey.asymmetricKeyType === "rsa" ? "1.2.840.113549.1.1.10" : "1.2.840.10045.4.3.2"));

function signed(body, issuer) {
  const key = issuer.privateKey;
  const pss = { key, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 48 };
  const signature = key.asymmetricKeyType === "rsa" ? sign("sha384", body, pss) : sign("sha256", body, key);
  return sequence(body, algorithmOf(issuer), der(3, [0], signature));
}

function certificate(subject, issuer, serial, ...extensions) {
  const key = subject.publicKey.export({ type: "spki", format: "der" });
  const validity = sequence(der(0x17, FROM), der(0x17, UNTIL));
  const names = [nameOf(issuer), validity, nameOf(subject)];
  const head = [der(0xa0, integer(2)), integer(serial), algorithmOf(issuer)];
  return signed(sequence(...head, ...names, key, der(0xa3, sequence(...extensions))), issuer);
}

export const pem = (...ders) =>
  ders
    .map((one) => `-----BEGIN CERTIFICATE-----\n${one.toString("base64")}\n-----END CERTIFICATE-----\n`)
    .join("");

const rawSignature = (algorithm, body, { privateKey }) =>
  sign(algorithm, Buffer.from(body), { key: privateKey, dsaEncoding: "ieee-p1363" });

// AMD

const [ark, ask] = ["ARK", "ASK"].map((name) => party(name, "rsa", { modulusLength: 1024 }));
const vcek = party("VCEK", "ec", { namedCurve: "P-384" });
const ARK = certificate(ark, ark, 1, IS_CA);
export const amdRoots = (product = "Milan") => ({ [hash("sha256", ARK).toString("hex")]: product });

export const SNP_BUILD = {
  tee: "sev_snp",
  product: "Milan",
  measurement: "aa".repeat(48),
  host_data: "bb".repeat(32),
  vmpl: 0,
  minimum_tcb: { bootloader: 3, tee: 1, snp: 8, microcode: 200 },
};

/** `fields` are laid over the report before it is signed. */
export const snpQuote =
  ({ fields = {}, chipId = "cc".repeat(64), askSigner = ark, vcekSigner = ask } = {}) =>
  (reportData) => {
    const body = laidOut(0x2a0, {
      0: [3],
      8: [0, 0, 3],
      52: [1],
      80: bytes(reportData),
      144: bytes(SNP_BUILD.measurement),
      192: bytes(SNP_BUILD.host_data),
      384: [3, 1, 0, 0, 0, 0, 8, 200],
      416: bytes(chipId),
      496: fields[384] ?? [3, 1, 0, 0, 0, 0, 8, 200],
      ...fields,
    });
    const signature = rawSignature("sha384", body, vcek);
    const scalars = laidOut(512, {
      0: signature.subarray(0, 48).reverse(),
      72: signature.subarray(48).reverse(),
    });
    const versions = Object.entries({ 1: 3, 2: 1, 3: 8, 8: 200, 9: 2 }).map(([arc, version]) =>
      extension(`1.3.6.1.4.1.3704.1.3.${arc}`, integer(version)),
    );
    const chain = [
      certificate(vcek, vcekSigner, 3, ...versions, extension("1.3.6.1.4.1.3704.1.4", bytes(chipId))),
      certificate(ask, askSigner, 2, IS_CA),
    ];
    const report = Buffer.concat([body, scalars]).toString("hex");
    return { tee_type: "sev_snp", evidence: { report, cert_chain: pem(...chain, ARK) } };
  };
export const STRANGER = party("ASK", "rsa", { modulusLength: 1024 });

// Intel

const [root, platform, pck, tcbSigner, quoter] = ["Root", "Platform CA", "PCK", "TCB Signing", "QE"].map(
  (name) => party(name, "ec", { namedCurve: "P-256" }),
);
export const INTEL_ROOT = certificate(root, root, 1, IS_CA);
const PLATFORM = certificate(platform, root, 2, IS_CA);
const NOT_CA = extension("2.5.29.19", sequence());
const SIGNER_CHAIN = pem(certificate(tcbSigner, root, 3, NOT_CA), INTEL_ROOT);
const FMSPC = "00806f050000";
const PCK_SERIAL = 4;
const sgx = (arc, value) => sequence(oid(`1.2.840.113741.1.13.1.${arc}`), value);
const PCK_FACTS = sequence(
  sgx("2", sequence(sgx("2.17", integer(1)), sgx("2.18", der(4, Buffer.alloc(16))))),
  sgx("4", der(4, bytes(FMSPC))),
);
const PCK = certificate(pck, platform, PCK_SERIAL, extension("1.2.840.113741.1.13.1", PCK_FACTS));

function revocationList(issuer, serials) {
  const revoked = serials.map((serial) => sequence(integer(serial), der(0x17, FROM)));
  const head = [integer(1), algorithmOf(issuer), nameOf(issuer), der(0x17, FROM), der(0x17, UNTIL)];
  return signed(sequence(...head, ...(revoked.length > 0 ? [sequence(...revoked)] : [])), issuer).toString(
    "hex",
  );
}

function collateralOf(tcbStatus, isRevoked) {
  const zeros = (size) => "00".repeat(size);
  const dates = {
    issueDate: "2029-12-01T00:00:00Z",
    nextUpdate: "2030-02-01T00:00:00Z",
    tcbEvaluationDataNumber: 1,
  };
  const components = Array.from({ length: 16 }, () => ({ svn: 0 }));
  const level = (tcb, status) => [{ tcb, tcbDate: dates.issueDate, tcbStatus: status }];
  const tcb_info = JSON.stringify({
    ...{ id: "TDX", version: 3, fmspc: FMSPC, pceId: "0000", tcbType: 0, ...dates },
    tdxModule: { mrsigner: zeros(48), attributes: zeros(8), attributesMask: "ff".repeat(8) },
    tcbLevels: level({ pcesvn: 1, sgxtcbcomponents: components, tdxtcbcomponents: components }, tcbStatus),
  });
  const qe_identity = JSON.stringify({
    ...{ id: "TD_QE", version: 2, mrsigner: zeros(32), isvprodid: 0, ...dates },
    ...{ miscselect: zeros(4), miscselectMask: zeros(4), attributes: zeros(16), attributesMask: zeros(16) },
    tcbLevels: level({ isvsvn: 0 }, "UpToDate"),
  });
  return {
    pck_crl_issuer_chain: pem(PLATFORM, INTEL_ROOT),
    root_ca_crl: revocationList(root, []),
    pck_crl: revocationList(platform, isRevoked ? [PCK_SERIAL] : []),
    tcb_info_issuer_chain: SIGNER_CHAIN,
    tcb_info,
    tcb_info_signature: rawSignature("sha256", tcb_info, tcbSigner).toString("hex"),
    qe_identity_issuer_chain: SIGNER_CHAIN,
    qe_identity,
    qe_identity_signature: rawSignature("sha256", qe_identity, tcbSigner).toString("hex"),
  };
}

export const TDX_BUILD = {
  tee: "tdx",
  mrtd: "a0".repeat(48),
  rtmr0: "b0".repeat(48),
  rtmr1: "b1".repeat(48),
  rtmr2: "b2".repeat(48),
  compose_hash: "c0".repeat(32),
};

/** An event as dstack logs it. */
export function runtimeEvent(event, event_payload = "") {
  const digest = hash("sha384", little(4, 0x08000001), Buffer.from(`:${event}:`), bytes(event_payload));
  return { imr: 3, event_type: 0x08000001, digest: digest.toString("hex"), event, event_payload };
}
export const BOOT = [
  runtimeEvent("app-id", "01"),
  runtimeEvent("compose-hash", TDX_BUILD.compose_hash),
  runtimeEvent("system-ready"),
];

/** `events` are what RTMR3 has measured, and `log` is what the report says of them. */
export const tdxQuote =
  ({ status = "UpToDate", isDebug = false, isRevoked = false, events = BOOT, log = events } = {}) =>
  (reportData) => {
    const body = laidOut(48 + 584, {
      0: [4, 0, 2, 0, 0x81],
      12: bytes("939a7233f79c4ca9940a0db3957f0607"),
      168: [isDebug ? 1 : 0, 0, 0, 0x10],
      184: bytes(TDX_BUILD.mrtd),
      376: bytes(TDX_BUILD.rtmr0 + TDX_BUILD.rtmr1 + TDX_BUILD.rtmr2),
      520: events.reduce((register, { digest }) => hash("sha384", register, bytes(digest)), Buffer.alloc(48)),
      568: bytes(reportData),
    });
    const sized = (size, ...parts) => [little(size, Buffer.concat(parts).length), ...parts];
    const key = quoter.publicKey.export({ type: "spki", format: "der" }).subarray(-64);
    const extra = Buffer.alloc(32);
    const qeReport = laidOut(384, { 320: hash("sha256", key, extra) });
    const chain = [little(2, 5), ...sized(4, Buffer.from(pem(PCK, PLATFORM, INTEL_ROOT)))];
    const certification = sized(
      4,
      qeReport,
      rawSignature("sha256", qeReport, pck),
      ...sized(2, extra),
      ...chain,
    );
    const proof = sized(4, rawSignature("sha256", body, quoter), key, little(2, 6), ...certification);
    const quote = Buffer.concat([body, ...proof]).toString("hex");
    const evidence = { quote, event_log: JSON.stringify(log), collateral: collateralOf(status, isRevoked) };
    return { tee_type: "tdx", evidence };
  };
