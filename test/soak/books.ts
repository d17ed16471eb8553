// The soak's own account of what happened, held against what the gateway stored.
import { setTimeout as sleep } from "node:timers/promises";
import { decodeJwt } from "jose";
import { groupBy } from "../../core/group.ts";
import { outcomeOf } from "../support/batches.ts";
import { answerOf, costOf, ENDLESS_MODEL, FAILING_MODEL, FALLBACK_MODEL } from "./providers.ts";
import { tagOf } from "./traffic.ts";

export const CREDIT_USD = 1000n;
const PICO = 10n ** 12n;
/** For batches to end and for the holds of killed calls to expire, which no step of the soak helps along. */
const PATIENCE_MS = 120_000;

const CHARGES = `select generation_id as id, -amount_pico as cost, receipt, decision_tag as tag, source_id as batch
  from ledger left join generations on id = generation_id where ledger.account_id = $1 and kind = 'charge'`;

export class Books {
  faults = [];
  counts = { served: 0, broken: 0, refused: 0, cancelled: 0, cut: 0, lines: 0, charges: 0 };
  #calls = [];
  #batches = [];

  /** `wasKilled` is whether the gateway was killed while the call ran. */
  noteCall({ number, account, model, route }, { reply, ending }, wasKilled) {
    const fault = (words) => this.faults.push(`call ${number} (${route.name}, ${model}) ${words}`);
    const call = { number, account, fault };
    this.#calls.push(call);
    if (reply?.receipt) {
      const { complete, cost_pico } = decodeJwt(reply.receipt);
      this.counts[complete ? "served" : "broken"]++;
      call.charge = { id: reply.id, receipt: reply.receipt, cost: cost_pico };
      if (complete && BigInt(cost_pico) !== costOf(number)) fault(`cost ${cost_pico}, not ${costOf(number)}`);
      if (complete && !reply.text.includes(`${number},`)) fault("has another call's answer");
      if (!complete && ![FAILING_MODEL, FALLBACK_MODEL, ENDLESS_MODEL].includes(model)) fault("broke off");
    } else if (reply && reply.status !== 200) {
      this.counts.refused++;
      call.isFree = reply.text.includes("Nothing was charged");
      const type = reply.headers.get("x-waybill-error");
      if (model !== FAILING_MODEL || !type?.startsWith("provider_")) fault(`was refused with ${type}`);
    } else {
      this.counts[ending === "cancelled" ? ending : "cut"]++;
      if (ending === "hung" || (ending !== "cancelled" && !wasKilled))
        fault(`ended with no receipt: ${ending}`);
    }
  }

  noteBatch(batch, id, wasDisturbed) {
    this.#batches.push({ ...batch, id });
    if (!id && !wasDisturbed) this.faults.push(`the batch from call ${batch.numbers[0]} was not taken`);
  }

  async audit(rig, accounts) {
    const linesByAccount = [];
    for (const account of accounts) linesByAccount.push(await this.#answeredLines(account));
    const totals = await Promise.all(accounts.map((account) => this.#atRest(account)));
    // This also has each account ship its journal.
    const { ok, mismatches } = await rig.admin.data("GET", "/admin/reconcile");
    if (!ok) this.faults.push(`the gateway does not reconcile: ${JSON.stringify(mismatches)}`);

    for (const [at, account] of accounts.entries()) {
      const charges = await rig.sql(CHARGES, account.id);
      this.counts.charges += charges.length;
      this.#auditCalls(
        account,
        charges.filter(({ batch }) => !batch),
      );
      this.#auditLines(
        linesByAccount[at],
        charges.filter(({ batch }) => batch),
      );
      const left = charges.reduce((sum, { cost }) => sum - BigInt(cost), CREDIT_USD * PICO);
      if (BigInt(totals[at].balance_pico) !== left)
        this.faults.push(
          `a balance is ${totals[at].balance_pico}, and its credit less its charges is ${left}`,
        );
    }
  }

  #auditCalls(account, charges) {
    const byTag = groupBy(charges, ({ tag }) => tag);
    for (const { number, charge, isFree, fault } of this.#calls.filter((call) => call.account === account)) {
      const found = byTag.get(tagOf(number)) ?? [];
      byTag.delete(tagOf(number));
      if (charge && found.length !== 1) fault(`was acknowledged and has ${found.length} charges`);
      else if (charge && !isSame(charge, found[0]))
        fault("has another charge or receipt than its caller saw");
      else if (found.length > (isFree ? 0 : 1)) fault(`was not served and has ${found.length} charges`);
    }
    for (const [{ id }] of byTag.values())
      this.faults.push(`the charge for ${id} is for no call that was made`);
  }

  #auditLines(lines, charges) {
    const byId = groupBy(charges, ({ id }) => id);
    for (const line of lines) {
      const found = byId.get(line.id) ?? [];
      byId.delete(line.id);
      if (found.length !== 1)
        this.faults.push(`line ${line.number} was answered and has ${found.length} charges`);
      else if (!isSame(line, found[0])) this.faults.push(`line ${line.number} has another charge or receipt`);
    }
    for (const id of byId.keys()) this.faults.push(`the charge for ${id} is for no line that was answered`);
  }

  /** The account's list is read, since a batch may have been taken and the answer lost. */
  async #answeredLines(account) {
    const sent = this.#batches.filter((batch) => batch.account === account);
    const unseen = new Set(sent.flatMap(({ id }) => id ?? []));
    const lines = [];
    for await (const listed of account.openai().batches.list()) {
      unseen.delete(listed.id);
      const { status, output } = await outcomeOf(account, listed, PATIENCE_MS);
      const answers = output.map(({ response }) => response.body.choices[0].message.content);
      const { numbers = [] } =
        sent.find(({ id, numbers }) => (id ? id === listed.id : answers[0] === answerOf(numbers[0]))) ?? {};
      if (status !== "completed" || answers.join() !== numbers.map(answerOf).join())
        this.faults.push(
          `${listed.id} is ${status} with ${output.length} answers, which are not one for each line`,
        );
      for (const [at, { response, receipt }] of output.entries())
        lines.push({
          number: numbers[at],
          id: response.request_id,
          receipt,
          cost: String(costOf(numbers[at] ?? 0)),
        });
    }
    for (const id of unseen) this.faults.push(`${id} was taken and has been lost`);
    this.counts.lines += lines.length;
    return lines;
  }

  async #atRest(account) {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(500)) {
      const totals = await account.credits();
      if (totals.held_usd === "0") return totals;
      if (Date.now() < deadline) continue;
      this.faults.push(`$${totals.held_usd} is still held`);
      return totals;
    }
  }
}

function isSame(seen, stored) {
  return ["id", "receipt", "cost"].every((field) => seen[field] === stored[field]);
}
