import { bigint, customType, numeric, text } from "drizzle-orm/pg-core";
import type { Hex } from "../../core/chain/values.ts";

export const pico = (name: string) => numeric(name, { precision: 38, scale: 0, mode: "bigint" });

export const hex = <Name extends string>(name: Name) => text(name).$type<Hex>();

export const wholeNumber = (name: string) => bigint(name, { mode: "number" });

/** A `timestamptz` that the code sees as Unix milliseconds, like every other time in it. */
export const instant = customType<{ data: number; driverData: string }>({
  dataType: () => "timestamp with time zone",
  toDriver: (ms) => new Date(ms).toISOString(),
  fromDriver: (text) => new Date(text).getTime(),
});
