import * as z from "zod";
import { kind, THINGS, words } from "./kind.ts";

/** Such as "was created" or "had its secret rotated", for the second half of an audit action. */
function deedInWords(deed: string): string {
  if (deed === "joined" || deed === "signed_in") return words(deed);
  return `${/_(set|\w+ed)$/.test(deed) ? "had its" : "was"} ${words(deed)}`;
}

export const SECURITY_KINDS = {
  security: kind({
    title: "Security change",
    when: "A key, a rulebook, a team, a member, an invite, a provider key, a webhook, a Telegram link, a wallet or these settings change, someone signs in, or a withdrawal is asked for.",
    data: z.object({
      action: z.string().describe("As in the audit log, such as key.created."),
      actor: z.string(),
      subject: z.string(),
      team_id: z.string().nullable(),
      changed: z.array(z.string()).describe("The names of the settings that an edit changed."),
    }),
    say({ action, actor, subject, changed }, nameOf) {
      const [thing = "", deed = ""] = action.split(".");
      // A wallet signs in and out as a member does.
      const noun = thing === "member" && subject.startsWith("0x") ? "wallet" : (THINGS[thing] ?? thing);
      const what = thing === "notices" ? "account" : `${noun} ${nameOf(subject)}`;
      const fields = changed.length > 0 ? ` (${changed.map(words).join(", ")})` : "";
      const who = actor === subject ? "" : ` by ${actor === "operator" ? "the operator" : nameOf(actor)}`;
      return `The ${what} ${deedInWords(deed)}${who}${fields}.`;
    },
  }),
};
