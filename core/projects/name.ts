import * as z from "zod";
import { fail } from "../errors.ts";

const RULE = "must be 1 to 48 letters, digits, dots, underscores or hyphens, starting with a letter or digit";

/** Letter case does not tell projects apart, so that a capital cannot slip past a budget. */
export const ProjectName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,47}$/, RULE)
  .toLowerCase();

export function readProject(header: string | undefined): string | undefined {
  if (!header) return undefined;
  const { data } = ProjectName.safeParse(header);
  return data ?? fail("invalid_request", `X-Waybill-Project ${RULE}.`, { param: "X-Waybill-Project" });
}
