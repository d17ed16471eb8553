// AMD's SEV-SNP Firmware ABI (56860) gives the report's layout, and its VCEK specification (57230) the extensions.

import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";
import { AsnConvert } from "@peculiar/asn1-schema";
import { Certificate } from "@peculiar/asn1-x509";
import { base64 } from "@scure/base";
import { sha256Hex } from "../sha256.ts";
import { bareHex, type Quoted, type SnpEvidence } from "./evidence.ts";
import type { AmdProduct, AmdTcb } from "./measurements.ts";

/** Each product's root certificate (ARK), by its SHA-256. */
export type AmdRoots = Record<string, AmdProduct>;
const AMD_ROOTS: AmdRoots = {
  "69d063b45344d26a2e94e1f4210de49ef555308287d4c174445c95639a540bcd": "Milan",
  "4c6598d19c18719c5dfd4a7d335f674e5bfe1d8f800cea2cf270c10d103db2f1": "Genoa",
  "1f084161a44bb6d93778a904877d4819cafa5d05ef4193b2ded9dd9c73dd3f6a": "Turin",
};

const REPORT_BYTES = 1184;
const AT = {
  version: 0x00,
  policy: 0x08,
  vmpl: 0x30,
  algorithm: 0x34,
  signer: 0x48,
  reportData: 0x50,
  measurement: 0x90,
  hostData: 0xc0,
  reportedTcb: 0x180,
  chipId: 0x1a0,
  launchTcb: 0x1f0,
  signature: 0x2a0,
};
const ECDSA_P384 = 1;
const POLICY_MIGRATION_AGENT = 1 << 18;
const POLICY_DEBUG = 1 << 19;
const SIGNED_BY_OTHER_THAN_VCEK = 0b11110;
const SCALAR_BYTES = 48;
const SCALAR_FIELD_BYTES = 72;

const AMD_OID = "1.3.6.1.4.1.3704.1";
const TCB_OIDS = { bootloader: "3.1", tee: "3.2", snp: "3.3", microcode: "3.8", fmc: "3.9" };
const CHIP_ID_OID = "4";

/** Which byte of a TCB version is which part's. */
const TCB_BYTES: Record<AmdProduct, AmdTcb> = {
  Milan: { bootloader: 0, tee: 1, snp: 6, microcode: 7 },
  Genoa: { bootloader: 0, tee: 1, snp: 6, microcode: 7 },
  Turin: { fmc: 0, bootloader: 1, tee: 2, snp: 3, microcode: 7 },
};

/** The part of WebCrypto that is used, under a name that Workers, Node and browsers all have. */
export interface Subtle {
  importKey(
    format: "spki",
    key: ArrayBuffer,
    algorithm: Algorithm,
    extractable: false,
    uses: ["verify"],
  ): Promise<object>;
  verify(algorithm: Algorithm, key: object, signature: Bytes, signed: Bytes): Promise<boolean>;
}
type Algorithm = { name: string; hash: string };
type Bytes = ArrayBuffer | Uint8Array;

function demand(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(otherwise);
}

/** Throws unless the chip that a VCEK names has signed the report, for a guest that its host cannot open. */
export async function verifySnp(
  subtle: Subtle,
  evidence: SnpEvidence,
  now: number,
  roots = AMD_ROOTS,
): Promise<Quoted> {
  const report = hexToBytes(bareHex(evidence.report));
  demand(report.length === REPORT_BYTES, `The report is not of ${REPORT_BYTES} bytes`);
  const word = (at: number) => new DataView(report.buffer).getUint32(at, true);
  const hexAt = (at: number, bytes: number) => bytesToHex(report.subarray(at, at + bytes));
  demand(word(AT.version) >= 2 && word(AT.version) <= 5, "The report's version is not from 2 to 5");
  demand(word(AT.algorithm) === ECDSA_P384, "The report is not signed with ECDSA P-384");
  demand(!(word(AT.signer) & SIGNED_BY_OTHER_THAN_VCEK), "The report is not signed by a VCEK");

  const { vcek, product } = await verifyChain(subtle, evidence.cert_chain, now, roots);
  demand(await hasSigned(subtle, vcek, report), "The report's signature is invalid");
  // Turin's ids are of 8 bytes, and the report pads them.
  const chipId = bytesToHex(extensionOf(vcek, CHIP_ID_OID)).padEnd(128, "0");
  demand(chipId === hexAt(AT.chipId, 64), "The VCEK is for another chip");
  const tcb = { ...TCB_BYTES[product] };
  for (const [part, byte] of Object.entries(tcb) as [keyof AmdTcb, number][]) {
    // A DER integer under 256 ends in its value.
    const certified = extensionOf(vcek, TCB_OIDS[part]).at(-1) ?? -1;
    demand(certified === report[AT.reportedTcb + byte], `The VCEK is for another ${part} version`);
    // Firmware can be updated under a running guest, whose keys the older one could already reach.
    tcb[part] = Math.min(certified, report[AT.launchTcb + byte] ?? 0);
  }
  demand(!(word(AT.policy) & POLICY_DEBUG), "The guest's policy allows debugging");
  demand(!(word(AT.policy) & POLICY_MIGRATION_AGENT), "The guest's policy allows a migration agent");
  return {
    reportData: hexAt(AT.reportData, 64),
    measurements: {
      tee: "sev_snp",
      product,
      measurement: hexAt(AT.measurement, 48),
      host_data: hexAt(AT.hostData, 32),
      vmpl: word(AT.vmpl),
      minimum_tcb: tcb,
    },
  };
}

async function verifyChain(subtle: Subtle, pem: string, now: number, roots: AmdRoots) {
  const blocks = pem.match(/(?<=-----BEGIN CERTIFICATE-----)[^-]+/g) ?? [];
  const ders = blocks.map((block) => base64.decode(block.replace(/\s/g, "")));
  const [vcek, ask, ark] = ders.slice(0, 3).map((der) => AsnConvert.parse(der, Certificate));
  demand(vcek && ask && ark && ders[2], "The chain must be the VCEK, the ASK and the ARK");
  const product = roots[sha256Hex(ders[2])];
  demand(product, "The chain does not end in one of AMD's roots");
  demand(await hasIssued(subtle, ark, ask), "The ASK is not signed by the ARK");
  demand(await hasIssued(subtle, ask, vcek), "The VCEK is not signed by the ASK");
  for (const { tbsCertificate } of [vcek, ask, ark]) {
    const { notBefore, notAfter } = tbsCertificate.validity;
    const isValid = Number(notBefore.getTime()) <= now && now <= Number(notAfter.getTime());
    demand(isValid, "A certificate is expired or not yet valid");
  }
  return { vcek, product };
}

function keyOf(subtle: Subtle, { tbsCertificate }: Certificate, algorithm: Algorithm) {
  const spki = AsnConvert.serialize(tbsCertificate.subjectPublicKeyInfo);
  return subtle.importKey("spki", spki, algorithm, false, ["verify"]);
}

/** AMD signs certificates in one way only, so what a certificate says of its algorithm is not read. */
async function hasIssued(
  subtle: Subtle,
  issuer: Certificate,
  { signatureValue, tbsCertificateRaw }: Certificate,
) {
  const pss = { name: "RSA-PSS", hash: "SHA-384", saltLength: 48 };
  return (
    tbsCertificateRaw &&
    subtle.verify(pss, await keyOf(subtle, issuer, pss), signatureValue, tbsCertificateRaw)
  );
}

/** R and S are little-endian, each in a wider field, and all that follows them is zero. */
async function hasSigned(subtle: Subtle, vcek: Certificate, report: Uint8Array): Promise<boolean> {
  const unread = report.slice(AT.signature);
  const scalars = [0, SCALAR_FIELD_BYTES].map((at) => {
    const scalar = unread.slice(at, at + SCALAR_BYTES).reverse();
    unread.fill(0, at, at + SCALAR_BYTES);
    return scalar;
  });
  if (unread.some(Boolean)) return false;
  const ecdsa = { name: "ECDSA", hash: "SHA-384", namedCurve: "P-384" };
  const signed = report.subarray(0, AT.signature);
  return subtle.verify(ecdsa, await keyOf(subtle, vcek, ecdsa), concatBytes(...scalars), signed);
}

function extensionOf({ tbsCertificate }: Certificate, oid: string): Uint8Array {
  const extension = tbsCertificate.extensions?.find(({ extnID }) => extnID === `${AMD_OID}.${oid}`);
  demand(extension, `The VCEK lacks the extension ${AMD_OID}.${oid}`);
  return new Uint8Array(extension.extnValue.buffer);
}
