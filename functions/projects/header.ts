import { readProject } from "../../core/projects/name.ts";
import type { HeaderGrant } from "../route.ts";

export const PROJECT: HeaderGrant = {
  names: ["x-waybill-project"],
  class: "setting",
  use: "The project to charge, in place of the key's own. It is not read when blind tokens pay, and the unlinkable lane refuses it.",
  kept: "In lower case: in ledger, generations and Account.projects.",
};

export function projectOf(headers: Record<string, string>): string | undefined {
  return readProject(headers["x-waybill-project"]);
}
