import * as z from "zod";
import { EnclaveOffer, presentOffer } from "../../core/attestation/record.ts";
import { offersOf } from "../../core/catalogue/catalogue.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { route } from "../route.ts";

export const listEnclaves = route({
  method: "get",
  path: "/api/v1/attestation",
  summary: "List the models that enclave providers serve, and whether each is attested now",
  access: "public",
  query: z.object({ model: z.string().min(1).max(300).optional() }),
  reply: z.object({ data: z.array(EnclaveOffer) }),
  async handle({ ctx, query: { model } }) {
    const known = await catalogue.recent(ctx);
    const offers = model ? offersOf(known, model) : [...known.offers.values()].flat();
    const inEnclaves = offers.filter(({ provider }) => provider.attestation);
    return { data: inEnclaves.map((offer) => presentOffer(offer, Date.now())) };
  },
});
