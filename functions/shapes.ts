import * as z from "zod";
import { type Pico, usdNumber } from "../core/money/pico.ts";

export const GenerationId = z.string().regex(/^[\w-]{1,100}$/, "must be the id of a call");

export const Paging = z.object({
  cursor: z
    .string()
    .regex(/^[\w-]{0,200}$/, "must be a next_cursor from an earlier page")
    .default(""),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

/** A cursor goes into a query, so it must be an id and no other text. */
export function pagingBy(id: RegExp) {
  const isCursor = (cursor: string) => cursor === "" || id.test(cursor);
  return Paging.extend({
    cursor: z.string().refine(isCursor, "must be a next_cursor from an earlier page").default(""),
  });
}

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}

/** Takes one more than a page, which tells whether there is another. */
export function pageFrom<Item extends { id: string }>(items: Item[], limit: number) {
  return {
    data: items.slice(0, limit),
    next_cursor: items.length > limit ? (items[limit - 1]?.id ?? null) : null,
  };
}

/** A list that its own limit keeps to one page. */
export function whole<Item>(data: Item[]) {
  return { data, next_cursor: null };
}

export const WorkspaceId = z
  .string()
  .max(200)
  .optional()
  .describe("Accepted for OpenRouter's clients, and ignored: an account is one workspace.");

export const Deleted = z.object({ deleted: z.literal(true) });

/** Fields that OpenRouter's clients need to be present, and that Waybill has nothing to put in. */
export function alwaysNull<const Name extends string>(names: Name[]) {
  const each = <Value>(value: Value) =>
    Object.fromEntries(names.map((name) => [name, value])) as Record<Name, Value>;
  return { shape: each(z.null()), values: each(null) };
}

export function usdOrNull(pico: Pico | null): number | null {
  return pico === null ? null : usdNumber(pico);
}

/** An edit, without the fields that its request left out. */
export function givenOnly<Edit extends object>(edit: Edit): Partial<Edit> {
  return Object.fromEntries(Object.entries(edit).filter(([, value]) => value !== undefined)) as Partial<Edit>;
}
