import * as z from "zod";
import { sha256Hex } from "../sha256.ts";
import { unixSeconds } from "../time.ts";
import { TOKEN_TYPE } from "./codec.ts";
import { DENOMINATIONS } from "./denominations.ts";
import { datesOf } from "./epochs.ts";

export const DIRECTORY_PATH = "/.well-known/private-token-issuer-directory";

export const Epoch = z.int().min(0).max(999_999).describe("Weeks since Monday, 5 January 1970.");

const DirectoryKey = z.object({
  "token-type": z.literal(TOKEN_TYPE),
  "token-key": z.string().regex(/^[\w-]+$/),
  "not-before": z.int().describe("When it starts to issue, in Unix seconds."),
  "issues-until": z.int(),
  "redeems-until": z.int(),
  epoch: Epoch,
  "value-pico": z.string().regex(/^[1-9]\d{0,20}$/),
});
export type DirectoryKey = z.infer<typeof DirectoryKey>;

/** RFC 9578, section 4, with each key's value and dates. */
export const Directory = z.object({
  "issuer-request-uri": z.string(),
  "token-keys": z.array(DirectoryKey),
});
export type Directory = z.infer<typeof Directory>;

/** `tokenKeys` are in the order of `DENOMINATIONS`, here and below. */
export function directoryKeys(epoch: number, tokenKeys: string[]): DirectoryKey[] {
  const { issuesFrom, issuesUntil, redeemsUntil } = datesOf(epoch);
  return tokenKeys.map((tokenKey, index) => ({
    "token-type": TOKEN_TYPE,
    "token-key": tokenKey,
    "not-before": unixSeconds(issuesFrom),
    "issues-until": unixSeconds(issuesUntil),
    "redeems-until": unixSeconds(redeemsUntil),
    epoch,
    "value-pico": String(DENOMINATIONS[index]),
  }));
}

/** An epoch's keys. Null unless the directory has one for each denomination, and no more. */
export function keysOfEpoch(directory: Directory, epoch: number): string[] | null {
  const keys = directory["token-keys"].filter((key) => key.epoch === epoch);
  const isWhole = keys.map((key) => key["value-pico"]).join() === DENOMINATIONS.join();
  return isWhole ? keys.map((key) => key["token-key"]) : null;
}

/** The `sha256` of an epoch's entry in the log. docs/tokens.md specifies the text. */
export function epochSha256(epoch: number, tokenKeys: string[]): string {
  const lines = tokenKeys.map((tokenKey, index) => `${DENOMINATIONS[index]} ${tokenKey}\n`);
  return sha256Hex(`waybill token keys v1\n${epoch}\n${lines.join("")}`);
}
