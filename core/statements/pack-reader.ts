import { Examiner } from "../proofs/examiner.ts";
import type { Trust } from "../proofs/formats.ts";
import { type Report, refute } from "../proofs/report.ts";
import { sha256Hex } from "../sha256.ts";
import { parseNote } from "../tlog/note.ts";
import { type ListedCall, MANIFEST_TYPE, type Manifest, type Pack, partsOf, SavedPart } from "./formats.ts";
import { checkCopy, differenceOf, readSaved } from "./saved.ts";
import { counted, describeCharges, dollars, isSame, NOTHING, plus } from "./tally.ts";

const MAX_NAMED = 5;

/** A charge whose receipt has been checked. `position` counts from 0 over the whole pack. */
export type ReadCall = ListedCall & { model: string; position: number };

/** Checks a pack one part at a time. Of the parts that it has read, it keeps only sums and ids. */
export class PackReader {
  readonly #trust: Trust;
  readonly #report: Report;
  readonly #onCall: (call: ReadCall) => void;
  readonly #parts = new Set<number>();
  readonly #ids = new Set<string>();
  readonly #lost = { charges: NOTHING, ids: [] as string[] };
  #charges = NOTHING;
  #first: { examiner: Examiner; pack: Pack; part: number; head: string } | undefined;

  constructor(trust: Trust, report: Report, onCall: (call: ReadCall) => void) {
    [this.#trust, this.#report, this.#onCall] = [trust, report, onCall];
  }

  async read(saved: unknown): Promise<void> {
    const { manifest, signed, receipts, evidence } = readSaved(SavedPart, saved, "A part of the pack");
    const { pack, part } = manifest;
    const head = parseNote(evidence.checkpoint).text;
    this.#first?.examiner.add(evidence);
    this.#first ??= { examiner: new Examiner(evidence, this.#trust, this.#report), pack, part, head };
    const first = this.#first;

    const what = `The manifest of part ${part}`;
    checkCopy(saved, "manifest", await first.examiner.signed(signed, MANIFEST_TYPE, what), what);
    if (differenceOf(pack, first.pack))
      refute(
        `Part ${part} of pack ${pack.id} does not belong with part ${first.part} of pack ${first.pack.id}.`,
      );
    // Otherwise each part could be shown a log of its own.
    if (head !== first.head) refute(`Parts ${first.part} and ${part} rest on different checkpoints.`);
    if (this.#parts.has(part)) refute(`Part ${part} is given twice.`);
    this.#parts.add(part);
    await this.#matchReceipts(this.#listCalls(manifest), receipts, first.examiner, part);
  }

  conclude(): Pack {
    const { examiner, pack } = this.#first ?? refute("There is no part of a pack to check.");
    const parts = partsOf(pack);
    if (this.#parts.size < parts) {
      let missing = 1;
      while (this.#parts.has(missing)) missing++;
      const more = parts - this.#parts.size - 1;
      refute(`Part ${missing} of ${parts} is missing${more > 0 ? `, and ${more} more` : ""}.`);
    }
    if (!isSame(this.#charges, pack.charges))
      refute(
        `The ledger has ${describeCharges(pack.charges)}, but the parts list ${describeCharges(this.#charges)}.`,
      );
    examiner.conclude();

    const { charges: lost, ids } = this.#lost;
    if (lost.count > 0)
      refute(
        `There is no receipt for ${describeCharges(lost)}: ${ids.join(", ")}${lost.count > ids.length ? " and more" : ""}. The gateway may delete receipts after a time.`,
      );
    const whose = `${pack.key_hash ? `key ${pack.key_hash} alone, in ` : ""}account ${pack.account_id}`;
    this.#report.proved(
      `The pack is whole, in ${counted(parts, "part")}: from ${pack.from} to ${pack.to} the ledger has ${describeCharges(pack.charges)} for ${whose}, and each has its one receipt.`,
    );
    if (!pack.final) this.#report.notProved(`Any call after ${pack.as_of}. The period was still running.`);
    return pack;
  }

  /** Gives the calls that should have a receipt in this part, by id. */
  #listCalls({ pack, part, parts, calls }: Manifest) {
    const before = (part - 1) * pack.part_size;
    const due = Math.min(pack.part_size, pack.charges.count - before);
    if (parts !== partsOf(pack) || part > parts || calls.length !== due)
      refute(
        `Part ${part} of ${parts} lists ${counted(calls.length, "call")}, which does not fit the ledger's ${describeCharges(pack.charges)}.`,
      );
    const listed = new Map<string, Omit<ReadCall, "model">>();
    for (const [index, call] of calls.entries()) {
      const [day, charge] = [call.at.slice(0, 10), { count: 1, amount_pico: call.amount_pico }];
      if (this.#ids.has(call.id)) refute(`Call ${call.id} is charged twice.`);
      if (day < pack.from || day > pack.to || call.key_hash !== (pack.key_hash ?? call.key_hash))
        refute(`Call ${call.id} is not of the pack's days or key.`);
      this.#ids.add(call.id);
      this.#charges = plus(this.#charges, charge);
      if (call.receipt_sha256) listed.set(call.id, { ...call, position: before + index });
      else {
        this.#lost.charges = plus(this.#lost.charges, charge);
        if (this.#lost.ids.length < MAX_NAMED) this.#lost.ids.push(call.id);
      }
    }
    return listed;
  }

  async #matchReceipts(
    listed: Map<string, Omit<ReadCall, "model">>,
    receipts: string[],
    examiner: Examiner,
    part: number,
  ): Promise<void> {
    const awaited = new Set(listed.keys());
    for (const [index, receipt] of receipts.entries()) {
      const { id, model, cost_pico } = await examiner.receipt(
        receipt,
        `Receipt ${index + 1} of part ${part}`,
      );
      const call =
        listed.get(id) ?? refute(`Receipt ${id} is in part ${part}, whose manifest does not list it.`);
      if (!awaited.delete(id)) refute(`Receipt ${id} is in part ${part} twice.`);
      if (sha256Hex(receipt) !== call.receipt_sha256)
        refute(`Receipt ${id} is not the one that the manifest lists for that call.`);
      if (BigInt(cost_pico) !== BigInt(call.amount_pico))
        refute(
          `Call ${id} was charged ${dollars(call.amount_pico)}, but its receipt says ${dollars(cost_pico)}.`,
        );
      this.#onCall({ ...call, model });
    }
    const [leftOut] = awaited;
    if (leftOut !== undefined)
      refute(
        `Receipt ${leftOut} is left out of part ${part}${awaited.size > 1 ? `, with ${awaited.size - 1} more` : ""}.`,
      );
  }
}
