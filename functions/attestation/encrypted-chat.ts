import * as z from "zod";
import { ChoicesReply } from "../../core/dialects/openai/schemas.ts";
import { encryptedClient } from "../../core/e2ee/client.ts";
import { E2EE_HEADERS, E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { EncryptedChat } from "../../core/e2ee/schemas.ts";
import { modelRoute } from "../calls/model-route.ts";

export const encryptedChat = modelRoute({
  path: E2EE_PATH,
  summary: "Answer a conversation that is encrypted to an attested enclave's key",
  client: encryptedClient,
  body: EncryptedChat,
  reply: ChoicesReply.extend({
    e2ee_id: z.string().describe("The provider's id for the reply, which decryption needs."),
  }),
  headers: [
    {
      names: [...E2EE_HEADERS],
      class: "setting",
      use: "Two public keys, a nonce and a time. The enclave's key chooses the provider, and all are passed on to it.",
      kept: "Nothing.",
    },
  ],
});
