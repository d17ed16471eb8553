// What is simulated: the Account object and the Worker's side of a payment, as they are deployed.

export { openingOf } from "../../db/queries/accounts.ts";
export { Account } from "../../durable-objects/account/account.ts";
export { askAccount, decideAt, postDue, shipJournal } from "../../services/accounts/client.ts";
export { keyPayer } from "../../services/calls/payer.ts";
export { createContext } from "../../services/context.ts";
