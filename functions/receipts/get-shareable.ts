import * as z from "zod";
import { verifyReceipt } from "../../core/proofs/receipt.ts";
import { toBeSigned, writeSign1 } from "../../core/receipts/cose.ts";
import { ShareableClaims, shareableClaims, unsignedShareable } from "../../core/receipts/shareable.ts";
import { readReceipt } from "../../services/calls/history.ts";
import { keyring } from "../../services/keyring/keyring.ts";
import { route } from "../route.ts";
import { GenerationId } from "../shapes.ts";

export const getShareable = route({
  method: "get",
  path: "/api/v1/receipts/{id}/cose",
  summary: "Fetch a receipt to share, without the cost or the exact token counts",
  access: "read_own",
  params: z.object({ id: GenerationId }),
  reply: z.object({
    data: z.object({ cose: z.string().describe("A COSE_Sign1, in base64."), claims: ShareableClaims }),
  }),
  async handle({ ctx, caller, params }) {
    const receipt = await readReceipt(ctx, caller.accountId, caller.key.settings, params.id);
    const { signer, publicKeys } = await keyring.get(ctx);
    // Checked, or whoever could write to the database could have anything signed.
    const claims = shareableClaims(receipt, await verifyReceipt(receipt, { keys: { keys: publicKeys } }));
    const unsigned = unsignedShareable(claims, signer.kid);
    const signature = new Uint8Array(
      await crypto.subtle.sign("Ed25519", signer.privateKey, toBeSigned(unsigned)),
    );
    return { data: { cose: writeSign1({ ...unsigned, signature }).toBase64(), claims } };
  },
});
