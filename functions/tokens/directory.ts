import { WaybillError } from "../../core/errors.ts";
import { DIRECTORY_PATH, Directory, directoryKeys } from "../../core/tokens/directory.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import { hasTokenKeys } from "../../db/queries/tokens.ts";
import { toTheEnd } from "../../services/to-the-end.ts";
import { type EpochKeys, keysOf } from "../../services/tokens/keys.ts";
import { makeKeys } from "../../services/tokens/make-keys.ts";
import { NOT_ON_SALE } from "../../services/tokens/purchase.ts";
import { route } from "../route.ts";

const DIRECTORY_TYPE = "application/private-token-issuer-directory";

function listingOf({ epoch, keys }: EpochKeys) {
  const tokenKeys = keys.map(({ tokenKey }) => tokenKey);
  return directoryKeys(epoch, tokenKeys);
}

export const directory = route({
  method: "get",
  path: DIRECTORY_PATH,
  summary: "Read the keys of blind tokens: this week's, then next week's",
  access: "public",
  reply: Directory,
  replyType: DIRECTORY_TYPE,
  async handle({ ctx }) {
    // Tokens that were sold before sales stopped still need keys for their change.
    if (!ctx.config.BLIND_TOKENS && !(await hasTokenKeys(ctx.db))) throw new WaybillError(NOT_ON_SALE);
    const epoch = epochAt(Date.now());
    // Others are waiting for these keys, even if this caller leaves.
    await toTheEnd(ctx, "token_keys", makeKeys(ctx, epoch));
    const epochs = [await keysOf(ctx, epoch), await keysOf(ctx, epoch + 1).catch(() => undefined)];
    const listed = epochs.filter((known) => known !== undefined).flatMap(listingOf);
    const body: Directory = { "issuer-request-uri": TOKEN_PATHS.request, "token-keys": listed };
    return Response.json(body, {
      headers: { "content-type": DIRECTORY_TYPE, "cache-control": "max-age=60" },
    });
  },
});
