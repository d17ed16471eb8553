// The published TDX quote and SEV-SNP report, as a provider and a collateral service would serve them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listen, sendJson } from "../../cli/local/http.ts";
import { ROOT } from "../../cli/project.ts";
import { pem } from "./hardware.ts";
import { readVector } from "./vectors.ts";

const readVectorBytes = (path) =>
  readFileSync(join(process.env.VECTORS_DIR ?? join(ROOT, "../shared/vectors"), path));

/** Both are valid then. */
export const VALID_AT = Date.UTC(2025, 6, 1);

export const realCollateral = () => JSON.parse(readVector("tdx/collateral.json"));

function flipped(bytes, at) {
  if (at !== undefined) bytes[at] ^= 1;
  return bytes.toString("hex");
}

export const realTdx =
  ({ flip, collateral } = {}) =>
  () => ({
    tee_type: "tdx",
    evidence: { quote: flipped(readVectorBytes("tdx/quote.bin"), flip), collateral },
  });

export const realSnp =
  ({ flip } = {}) =>
  () => ({
    tee_type: "sev_snp",
    evidence: {
      report: flipped(Buffer.from(readVector("sev-snp/report-milan.hex").trim(), "hex"), flip),
      cert_chain: pem(readVectorBytes("sev-snp/vcek-milan.der")) + readVector("sev-snp/ask-ark-milan.pem"),
    },
  });

/** A PCCS that knows one platform. */
export function startPccs() {
  const known = realCollateral();
  const { fmspc } = JSON.parse(known.tcb_info);
  const signed = (name, field) => `{"${name}":${known[field]},"signature":"${known[`${field}_signature`]}"}`;
  const replies = {
    "/sgx/certification/v4/rootcacrl": [known.root_ca_crl],
    "/sgx/certification/v4/pckcrl?ca=platform&encoding=der": [
      Buffer.from(known.pck_crl, "hex"),
      "SGX-PCK-CRL",
      known.pck_crl_issuer_chain,
    ],
    [`/tdx/certification/v4/tcb?fmspc=${fmspc}`]: [
      signed("tcbInfo", "tcb_info"),
      "TCB-Info",
      known.tcb_info_issuer_chain,
    ],
    "/tdx/certification/v4/qe/identity": [
      signed("enclaveIdentity", "qe_identity"),
      "SGX-Enclave-Identity",
      known.qe_identity_issuer_chain,
    ],
  };
  return listen(({ url, headers }, response) => {
    if (!replies[url] || headers.authorization) return sendJson(response, 404, {});
    const [body, issuer, chain] = replies[url];
    if (issuer) response.setHeader(`${issuer}-Issuer-Chain`, encodeURIComponent(chain));
    response.end(body);
  });
}
