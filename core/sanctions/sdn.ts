import type { Hex } from "../chain/values.ts";
import { Day } from "../statements/period.ts";
import { XmlReader } from "./xml.ts";

/** The file is about 30 MB, with about a hundred EVM wallets. */
export const [MAX_LIST_BYTES, MAX_WALLETS] = [300_000_000, 100_000];

const CURRENCY = /^\s*digital\s+currency\s+address/i;
/** One key has the same address on every EVM chain, so the ticker is no matter. */
const WALLET = /0x([0-9a-f]{40})(?![0-9a-f])/gi;

export interface SdnList {
  /** Midnight UTC. */
  publishedAt: number;
  wallets: Hex[];
  /** Addresses on other kinds of chain. */
  ignored: number;
}

export type ListFault = "too_large" | "malformed" | "incomplete" | "undated" | "miscounted" | "empty";

/** Reads OFAC's SDN.XML in pieces. It keeps the wallets, and nothing of whose they are. */
export class SdnReader {
  readonly #decoder = new TextDecoder();
  readonly #xml = new XmlReader((path, text) => this.#note(path, text));
  readonly #wallets = new Set<Hex>();
  readonly #stated = { date: "", count: "" };
  #id = { type: "", number: "" };
  #entries = 0;
  #ignored = 0;
  #bytes = 0;

  /** After a fault, nothing more may be written. */
  write(bytes: Uint8Array): ListFault | null {
    this.#bytes += bytes.length;
    if (this.#bytes > MAX_LIST_BYTES) return "too_large";
    if (!this.#xml.write(this.#decoder.decode(bytes, { stream: true }))) return "malformed";
    return this.#wallets.size > MAX_WALLETS ? "too_large" : null;
  }

  end(): SdnList | ListFault {
    if (this.#bytes === 0) return "empty";
    if (!this.#xml.isWhole) return "incomplete";
    const publishedAt = dayOf(this.#stated.date);
    if (publishedAt === null) return "undated";
    if (this.#entries < Number(this.#stated.count)) return "miscounted";
    // The list has had such wallets since 2020. With none, it is likelier that its format has changed.
    if (this.#wallets.size === 0) return "empty";
    return { publishedAt, wallets: [...this.#wallets], ignored: this.#ignored };
  }

  #note(path: string, text: string): void {
    switch (path) {
      // The spelling is OFAC's.
      case "/sdnList/publshInformation/Publish_Date":
        this.#stated.date = text.trim();
        return;
      case "/sdnList/publshInformation/Record_Count":
        this.#stated.count = text.trim();
        return;
      case "/sdnList/sdnEntry":
        this.#entries++;
        return;
      case "/sdnList/sdnEntry/idList/id/idType":
        this.#id.type = text;
        return;
      case "/sdnList/sdnEntry/idList/id/idNumber":
        this.#id.number = text;
        return;
      case "/sdnList/sdnEntry/idList/id":
        if (CURRENCY.test(this.#id.type)) this.#noteAddress(this.#id.number);
        this.#id = { type: "", number: "" };
    }
  }

  #noteAddress(text: string): void {
    const found = [...text.matchAll(WALLET)];
    if (found.length === 0) this.#ignored++;
    for (const [, digits = ""] of found) this.#wallets.add(`0x${digits.toLowerCase()}`);
  }
}

/** OFAC writes the month first. A mirror may have written ISO's form. */
function dayOf(text: string): number | null {
  const [, month = "", day = "", year] = /^(\d\d?)\/(\d\d?)\/(\d{4})$/.exec(text) ?? [];
  const iso = year ? `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}` : text;
  return Day.safeParse(iso).success ? Date.parse(iso) : null;
}
