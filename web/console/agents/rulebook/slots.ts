import { formatUsd, parseUsd, usdNumber } from "../../../../core/money/pico.ts";
import type { Slot } from "./sentences.ts";

/** Names are apart by commas or spaces. One that has a comma or a quote of its own is quoted, as in CSV. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(/"((?:[^"]|"")*)"|[^\s,]+/g)].map(
    ([whole, quoted]) => quoted?.replaceAll('""', '"') ?? whole,
  );
}

export function namesText(names: string[]): string {
  return names.map((name) => (/^$|[\s,"]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name)).join(", ");
}

/** A field's value as it is typed. Null for one that the blank could not show. */
export function slotText({ kind, options }: Slot, value: unknown): string | null {
  const isName = (name: unknown): name is string =>
    typeof name === "string" && (!options || Object.hasOwn(options, name));
  switch (kind) {
    case "patterns":
    case "some":
      return Array.isArray(value) && value.every(isName) ? namesText(value) : null;
    case "usd": {
      if (typeof value !== "number") return isName(value) ? value : null;
      // A small number would be written as 1e-7.
      const pico = parseUsd(String(value));
      return pico === null ? String(value) : formatUsd(pico);
    }
    case "number":
      return typeof value === "number" ? String(value) : value === "" ? value : null;
    default:
      return isName(value) ? value : null;
  }
}

/** What cannot be read stays as it was typed, for the gateway to refuse by name. */
export function slotValue({ kind }: Slot, typed: string): unknown {
  const text = typed.trim();
  switch (kind) {
    case "patterns":
    case "some":
      return namesIn(text);
    case "usd": {
      const pico = parseUsd(text.replace(/^\$/, "").replace(/^\./, "0."));
      const isExact = pico !== null && parseUsd(String(usdNumber(pico))) === pico;
      return isExact ? usdNumber(pico) : text;
    }
    case "number":
      return text === "" ? text : Number(text);
    case "clock":
      return text.replace(/^\d:/, "0$&");
    default:
      return text;
  }
}
