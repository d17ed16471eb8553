// docs/tokens.md lists these for users.

/** With the change requests, a call's headers stay under 24 KB and its reply's under 16 KB. */
export const MAX_TOKENS_A_CALL = 16;
/** Enough for any remainder of the most valuable set. */
export const MAX_CHANGE_REQUESTS = 40;
/** The tokens, and the blinded requests, in one JSON body. */
export const MAX_TOKENS_A_BODY = 64;
/** For each address. An exchange is free, and costs us signatures and storage. */
export const EXCHANGES_A_MINUTE = 300;
/** For all bearers together. A count is free, and uses the operator's key at the provider. */
export const PROVIDER_COUNTS_A_MINUTE = 120;
