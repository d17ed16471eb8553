import * as z from "zod";
import { Amount } from "../../core/statements/tally.ts";
import { isoTime } from "../../core/time.ts";
import { Epoch } from "../../core/tokens/directory.ts";
import { datesOf } from "../../core/tokens/epochs.ts";
import { readTokenBooks } from "../../services/tokens/books.ts";
import { route } from "../route.ts";

const Books = z.object({
  ok: z.boolean(),
  faults: z.array(z.string()),
  bought_pico: Amount.describe("The sum of the five that follow."),
  spent_pico: Amount,
  outstanding_pico: Amount,
  rounded_off_pico: Amount,
  expired_pico: Amount,
  voided_pico: Amount.describe("Unspent in a backup, and made void when it was restored."),
  epochs: z.array(
    z.object({ epoch: Epoch, redeems_until: z.iso.datetime(), issued_pico: Amount, redeemed_pico: Amount }),
  ),
});

export const tokenBooks = route({
  method: "get",
  path: "/admin/tokens",
  summary: "Account for the value of all blind tokens",
  access: "operator",
  reply: z.object({ data: Books }),
  async handle({ ctx }) {
    const books = await readTokenBooks(ctx);
    const data = {
      ok: books.faults.length === 0,
      faults: books.faults,
      bought_pico: String(books.boughtPico),
      spent_pico: String(books.spentPico),
      outstanding_pico: String(books.outstandingPico),
      rounded_off_pico: String(books.roundedPico),
      expired_pico: String(books.expiredPico),
      voided_pico: String(books.voidedPico),
      epochs: books.epochs.map(({ epoch, issuedPico, redeemedPico }) => ({
        epoch,
        redeems_until: isoTime(datesOf(epoch).redeemsUntil),
        issued_pico: String(issuedPico),
        redeemed_pico: String(redeemedPico),
      })),
    };
    return { data };
  },
});
