import { refute } from "../../core/proofs/report.ts";
import { HOUR_MS } from "../../core/time.ts";
import { DIRECTORY_PATH, Directory, epochSha256, keysOfEpoch } from "../../core/tokens/directory.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import { Signed, Status, TOKEN_PATHS } from "../../core/tokens/formats.ts";
import type { GatewayClient } from "../gateway-client.ts";
import type { KeyLog } from "../key-log.ts";
import type { Order } from "./contents.ts";
import { evenExchange, requestsOf } from "./orders.ts";

const CLOCK_SLACK_MS = HOUR_MS;

export interface EpochKeys {
  epoch: number;
  /** One for each denomination. */
  keys: string[];
}

/** The gateway's token routes, as a wallet uses them. */
export class Issuer {
  readonly #gateway: GatewayClient;
  readonly #log: KeyLog;
  #known: { askedIn: number; keys: Promise<EpochKeys> } | null = null;

  constructor(gateway: GatewayClient, log: KeyLog) {
    this.#gateway = gateway;
    this.#log = log;
  }

  /** Those that issue now, once the log has proved them. */
  keys(): Promise<EpochKeys> {
    const askedIn = epochAt(Date.now());
    if (this.#known?.askedIn === askedIn) return this.#known.keys;
    const keys = this.#readKeys();
    this.#known = { askedIn, keys };
    keys.catch(() => this.forgetKeys());
    return keys;
  }

  forgetKeys(): void {
    this.#known = null;
  }

  async buy(order: Order, apiKey: string): Promise<string[]> {
    const body = { epoch: order.epoch, requests: requestsOf(order) };
    return (await this.#gateway.json(Signed, TOKEN_PATHS.buy, body, apiKey)).signatures;
  }

  async exchange(order: Order): Promise<string[]> {
    const body = { ...shown(order), epoch: order.epoch, requests: requestsOf(order, evenExchange(order)) };
    return (await this.#gateway.json(Signed, TOKEN_PATHS.exchange, body)).signatures;
  }

  status(order: Order): Promise<Status> {
    return this.#gateway.json(Status, TOKEN_PATHS.status, shown(order));
  }

  async #readKeys(): Promise<EpochKeys> {
    const directory = await this.#gateway.json(Directory, DIRECTORY_PATH);
    const epoch = directory["token-keys"][0]?.epoch ?? -1;
    // Another week's keys are in the log too, and would set this wallet apart.
    if (epoch < epochAt(Date.now() - CLOCK_SLACK_MS) || epoch > epochAt(Date.now() + CLOCK_SLACK_MS))
      refute("The gateway's token keys are not this week's, or this computer's clock is wrong.");
    const keys = keysOfEpoch(directory, epoch) ?? refute("The gateway lacks a key for some denomination.");
    await this.#log.entry(this.#gateway, "token_keys", epochSha256(epoch, keys));
    return { epoch, keys };
  }
}

function shown({ tokens }: Order): { tokens: string[] } {
  return { tokens: tokens.map(({ token }) => token) };
}
