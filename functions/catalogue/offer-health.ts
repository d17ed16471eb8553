import * as z from "zod";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { health } from "../../services/routing/health.ts";
import { route } from "../route.ts";

const OfferHealth = z.object({
  provider: z.string(),
  model: z.string(),
  status: z.enum(["up", "down", "out_of_credit"]),
  first_token_ms: z.number().nullable().describe("A moving average."),
  tokens_per_second: z.number().nullable().describe("A moving average."),
});

export const offerHealth = route({
  method: "get",
  path: "/admin/health",
  summary: "List every offer that is served, with its health and speed",
  access: "operator",
  reply: z.object({ data: z.array(OfferHealth) }),
  async handle({ ctx }) {
    const [{ offers }, board] = await Promise.all([catalogue.recent(ctx), health.recent(ctx)]);
    const data = [...offers.values()].flat().map((offer): z.input<typeof OfferHealth> => {
      const { failing, outOfCreditMs, firstTokenMs, tokensPerSecond } = board.standing(
        offer,
        null,
        Date.now(),
      );
      const status = failing ? "down" : "up";
      return {
        provider: offer.provider.id,
        model: offer.model,
        status: outOfCreditMs > 0 ? "out_of_credit" : status,
        first_token_ms: firstTokenMs,
        tokens_per_second: tokensPerSecond,
      };
    });
    return { data };
  },
});
