import type { AlertVerdict, Sighting } from "../../core/courier/alerts.ts";
import type { Press } from "../../core/courier/chat.ts";
import type { StoredBinding } from "../../core/courier/config.ts";

/** A thread's object and where its thread is. An object is not told its own name. */
export interface Address {
  id: string;
  connection: string;
  channel: string;
  thread: string;
}

export interface Delivery {
  address: Address;
  binding: StoredBinding & { id: string };
  /** A `note` says that an alert has come again or ended, and the agent does not get it. */
  kind: "mention" | "reply" | "alert" | "note";
  messageId: string;
  author: string;
  /** A person's is as they wrote it. An alert's prompt has been redacted. */
  text: string;
  alertName: string;
}

export type Disposition =
  "queued" | "answer" | "noted" | "duplicate" | "unmentioned" | "not_ours" | "expired" | "full";

export interface ThreadApi {
  /** Once this returns, what had to be stored is durable. A repeat changes nothing. */
  hear(delivery: Delivery): Promise<Disposition>;
  press(press: Press): Promise<"taken" | "gone" | "full">;
  turnState(messageId: string): Promise<"unknown" | "open" | "ended">;
  /** Does what is due, and counts what retention took. */
  sweep(id: string): Promise<Record<string, number>>;
}

export interface AlertReport extends Sighting {
  connection: string;
  channel: string;
  /** A keyed digest. */
  key: string;
  name: string;
}

/** A channel's limits. The same message always gets the same answer. */
export interface DeskApi {
  mention(
    messageId: string,
    person: string,
    perMinute: number,
  ): Promise<"allowed" | "refused" | "refused_again">;
  alert(report: AlertReport): Promise<AlertVerdict>;
}
