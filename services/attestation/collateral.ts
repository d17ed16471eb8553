import { Collateral } from "../../core/attestation/evidence.ts";
import type { Context } from "../context.ts";
import { download, Unreachable } from "./download.ts";

const NAME = "The collateral service";

/** From a service with the API of Intel's PCCS, version 4. It need not be trusted, since Intel signs each part. */
export async function fetchCollateral(
  ctx: Context,
  pccsUrl: string,
  quote: string,
  signal: AbortSignal,
): Promise<Collateral> {
  const { fmspc, ca } = (await import("../../core/attestation/tdx.ts")).platformOf(quote);
  const base = pccsUrl.replace(/(\/(sgx|tdx)\/certification\/v4)?\/?$/, "");
  const get = (tee: string, path: string) =>
    download(ctx, `${base}/${tee}/certification/v4/${path}`, { name: NAME, signal });
  const pckCrl = await get("sgx", `pckcrl?ca=${ca}&encoding=der`);
  const rootCrl = await get("sgx", "rootcacrl");
  const tcb = await get("tdx", `tcb?fmspc=${fmspc}`);
  const identity = await get("tdx", "qe/identity");
  const chain = ({ headers }: typeof tcb, name: string) => {
    const value = headers.get(`${name}-issuer-chain`);
    return value && decodeURIComponent(value);
  };
  try {
    const [signedTcb, signedIdentity] = [JSON.parse(tcb.text), JSON.parse(identity.text)];
    return Collateral.parse({
      pck_crl_issuer_chain: chain(pckCrl, "sgx-pck-crl"),
      pck_crl: pckCrl.bytes.toHex(),
      root_ca_crl: rootCrl.text.trim(),
      tcb_info_issuer_chain: chain(tcb, "tcb-info") ?? chain(tcb, "sgx-tcb-info"),
      tcb_info: JSON.stringify(signedTcb.tcbInfo),
      tcb_info_signature: signedTcb.signature,
      qe_identity_issuer_chain: chain(identity, "sgx-enclave-identity"),
      qe_identity: JSON.stringify(signedIdentity.enclaveIdentity),
      qe_identity_signature: signedIdentity.signature,
    });
  } catch {
    throw new Unreachable(`${NAME} did not answer as a PCCS does.`);
  }
}
