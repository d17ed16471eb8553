import { Buffer } from "node:buffer";
import { isIP } from "node:net";
import type { AuthenticationResponseJSON, RegistrationResponseJSON } from "@simplewebauthn/server";
import { fail, WaybillError } from "../../core/errors.ts";
import { browserOf } from "../../core/teams/browser.ts";
import { type SignIn, UNKNOWN_PASSKEY } from "../../core/teams/sign-ins.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { decideAt } from "../accounts/client.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { mintKey } from "../keys/api-keys.ts";
import { claimOnce } from "../limiter/client.ts";
import { handleOf, readHandle } from "./ids.ts";
import { openInvite } from "./invites.ts";
import { readTicket, ticketOf } from "./tickets.ts";

const CHALLENGE_MS = 5 * MINUTE_MS;
const TIME_DIGITS = 12;
/** EdDSA, ES256 and RS256. */
const ALGORITHMS = [-8, -7, -257];

/** Its certificate parsers would otherwise run at every start of the Worker. */
const webauthn = () => import("@simplewebauthn/server");

/** The page that is asking. A passkey is bound to its host name. */
export interface Site {
  origin: string;
  userAgent?: string;
}

export interface SignedIn {
  accountId: string;
  /** The secret, which exists only in this reply. */
  key: string;
  signIn: SignIn;
}

function hostOf({ origin }: Site): string {
  const { hostname, port } = new URL(origin);
  if (!isIP(hostname) && !hostname.startsWith("[")) return hostname;
  const message = `Browsers allow no passkey on an IP address. Open the gateway by its name, such as http://localhost:${port || 80}.`;
  return fail("invalid_request", message);
}

/** Nothing is stored until a challenge is answered. */
async function newChallenge(ctx: Context) {
  const expiry = (Date.now() + CHALLENGE_MS).toString(16).padStart(TIME_DIGITS, "0");
  return Uint8Array.from(Buffer.from(await ticketOf(ctx, "challenge", expiry + randomHex(16)), "hex"));
}

/** Runs a check of the library's, and then uses up the challenge that was signed. */
async function answered<Result extends { verified: boolean }>(
  ctx: Context,
  verify: (expectedChallenge: (challenge: string) => Promise<boolean>) => Promise<Result>,
): Promise<Result & { verified: true }> {
  let signed = Buffer.alloc(0);
  let expiresAt = 0;
  const result = await verify(async (challenge) => {
    signed = Buffer.from(challenge, "base64url");
    const text = await readTicket(ctx, "challenge", signed.toString("hex"));
    expiresAt = text ? Number.parseInt(text.slice(0, TIME_DIGITS), 16) : 0;
    if (expiresAt > Date.now()) return true;
    return fail("invalid_passkey", "The challenge is not ours, or is over five minutes old. Start again.");
  }).catch((error) => {
    if (error instanceof WaybillError) throw error;
    return null;
  });
  if (!result?.verified) {
    const message =
      "The passkey's answer does not verify. It must be made for this host, with the user verified.";
    fail("invalid_passkey", message);
  }
  if (!(await claimOnce(ctx, signed, expiresAt)))
    fail("invalid_passkey", "That answer has been used. Start again.");
  return result as Result & { verified: true };
}

export async function joinOptions(ctx: Context, site: Site, code: string) {
  const { accountId, invite, team } = await openInvite(ctx, code);
  const options = await (await webauthn()).generateRegistrationOptions({
    rpName: "Waybill",
    rpID: hostOf(site),
    userID: Uint8Array.from(Buffer.from(await handleOf(ctx, accountId, invite.id), "hex")),
    userName: `${invite.name} (${team.name})`,
    userDisplayName: invite.name,
    challenge: await newChallenge(ctx),
    timeout: CHALLENGE_MS,
    attestationType: "none",
    authenticatorSelection: { residentKey: "required", userVerification: "required" },
    supportedAlgorithmIDs: ALGORITHMS,
  });
  return { options, invite, team };
}

export async function joinTeam(
  ctx: Context,
  site: Site,
  code: string,
  response: RegistrationResponseJSON,
): Promise<SignedIn> {
  const { accountId, invite } = await openInvite(ctx, code);
  const expected = {
    expectedOrigin: site.origin,
    expectedRPID: hostOf(site),
    supportedAlgorithmIDs: ALGORITHMS,
  };
  const { verifyRegistrationResponse } = await webauthn();
  const { registrationInfo } = await answered(ctx, async (expectedChallenge) => {
    await refuseAttestation(response);
    return verifyRegistrationResponse({ response, expectedChallenge, ...expected });
  });
  const { id, publicKey, counter } = registrationInfo.credential;
  const passkey = {
    credentialId: id,
    publicKey: Buffer.from(publicKey).toString("base64url"),
    signCount: counter,
  };
  const { key, ...minted } = await mintKey(ctx, accountId);
  const browser = { ...minted, browser: browserOf(site.userAgent) };
  const signIn = await decideAt(ctx, accountId, "join", invite.codeHash, passkey, browser);
  return { accountId, key, signIn };
}

/** None is asked for. To check one with certificates, the library would fetch the URLs that they name. */
async function refuseAttestation({ response }: RegistrationResponseJSON): Promise<void> {
  const { decodeAttestationObject } = await import("@simplewebauthn/server/helpers");
  const attestation = decodeAttestationObject(
    Uint8Array.from(Buffer.from(response.attestationObject, "base64url")),
  );
  const format = attestation.get("fmt");
  // A browser may leave a self-attestation in place (WebAuthn, section 5.1.3).
  if (format === "none" || (format === "packed" && !attestation.get("attStmt").get("x5c"))) return;
  fail(
    "invalid_passkey",
    'The passkey came with certificates of its maker. Create it with attestation "none".',
  );
}

export async function signInOptions(ctx: Context, site: Site) {
  return (await webauthn()).generateAuthenticationOptions({
    rpID: hostOf(site),
    challenge: await newChallenge(ctx),
    timeout: CHALLENGE_MS,
    userVerification: "required",
  });
}

export async function signInMember(
  ctx: Context,
  site: Site,
  response: AuthenticationResponseJSON,
): Promise<SignedIn> {
  const handle = Buffer.from(response.response.userHandle ?? "", "base64url").toString("hex");
  const { accountId, memberId } = (await readHandle(ctx, handle)) ?? fail("invalid_passkey", UNKNOWN_PASSKEY);
  const passkey = await decideAt(ctx, accountId, "findPasskey", memberId);
  if (passkey.credentialId !== response.id) fail("invalid_passkey", UNKNOWN_PASSKEY);
  // The account compares the counter, in the step that saves it.
  const credential = {
    id: response.id,
    publicKey: Uint8Array.from(Buffer.from(passkey.publicKey, "base64url")),
    counter: 0,
  };
  const expected = { expectedOrigin: site.origin, expectedRPID: hostOf(site), credential };
  const { verifyAuthenticationResponse } = await webauthn();
  const { authenticationInfo } = await answered(ctx, (expectedChallenge) =>
    verifyAuthenticationResponse({ response, expectedChallenge, ...expected }),
  );
  const { key, ...minted } = await mintKey(ctx, accountId);
  const browser = { ...minted, browser: browserOf(site.userAgent) };
  const signIn = await decideAt(ctx, accountId, "signIn", memberId, authenticationInfo.newCounter, browser);
  return { accountId, key, signIn };
}
