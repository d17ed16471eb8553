import { formatUsd, type Pico, parseUsd } from "../../core/money/pico.ts";

const SIGNIFICANT_DIGITS = 3;

/** Takes pico-USD as a bigint, or USD as the API's decimal string or number. */
type Amount = Pico | string | number;

export function picoOf(amount: Amount): Pico {
  return typeof amount === "bigint" ? amount : (parseUsd(String(amount), "down") ?? 0n);
}

/** To the last digit, as a charge or a statement must be. */
export function exactUsd(amount: Amount): string {
  return dollars(picoOf(amount), { maximumFractionDigits: 12 });
}

/** To the cent, or to three figures where that is finer, so that a small sum never reads as nothing. */
export function usd(amount: Amount): string {
  const pico = picoOf(amount);
  const digits = (pico < 0n ? -pico : pico).toString().length;
  const places = pico === 0n ? 2 : Math.min(12, Math.max(2, 12 - digits + SIGNIFICANT_DIGITS));
  return dollars(pico, { maximumFractionDigits: places });
}

/** Writes each of these amounts exactly, and to as many places as the finest needs, so that a column lines up. */
export function alignedUsd(amounts: string[]): (pico: string | bigint) => string {
  const placesOf = (text: string) => text.length - text.indexOf(".") - 1;
  const places = amounts.reduce((most, pico) => Math.max(most, placesOf(exactUsd(BigInt(pico)))), 2);
  return (pico) => {
    const text = exactUsd(BigInt(pico));
    return text + "0".repeat(Math.max(0, places - placesOf(text)));
  };
}

/** A price per token, as the price of a million. */
export function perMillion(price: string): string {
  return exactUsd(picoOf(price) * 1_000_000n);
}

function dollars(pico: Pico, options: Intl.NumberFormatOptions): string {
  const format = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", ...options });
  // Given a string, Intl formats the decimal itself and not the nearest float.
  return format.format(formatUsd(pico) as Intl.StringNumericLiteral);
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

/** Such as 128K. */
export function compact(value: number): string {
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

/** In the reader's own time zone. It takes an ISO time or milliseconds. */
export function moment(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** An address or a transaction's hash by its two ends, as wallets show one. Any other text is left whole. */
export function shortened(text: string): string {
  return text.replace(/^(0x[0-9a-f]{4})[0-9a-f]{32,}([0-9a-f]{4})$/i, "$1…$2");
}

/** A code such as `in_progress`, as words. */
export function words(code: string): string {
  return code.replaceAll("_", " ");
}
