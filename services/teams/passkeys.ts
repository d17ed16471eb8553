import { Buffer } from "node:buffer";
import { isIP } from "node:net";
import type { AuthenticationResponseJSON, RegistrationResponseJSON } from "@simplewebauthn/server";
import { fail, WaybillError } from "../../core/errors.ts";
import { UNKNOWN_PASSKEY } from "../../core/teams/sign-ins.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import { claimOnce } from "../limiter/client.ts";
import { newBrowser, type SignedIn, type Site } from "./browsers.ts";
import { handleOf, readHandle } from "./ids.ts";
import { openInvite } from "./invites.ts";
import { CHALLENGE_MS, challengeOf, expiryOf } from "./tickets.ts";

/** EdDSA, ES256 and RS256. */
const ALGORITHMS = [-8, -7, -257];

/** Its certificate parsers would otherwise run at every start of the Worker. */
const webauthn = () => import("@simplewebauthn/server");

function hostOf({ origin }: Site): string {
  const { hostname, port } = new URL(origin);
  if (!isIP(hostname) && !hostname.startsWith("[")) return hostname;
  const message = `Browsers allow no passkey on an IP address. Open the gateway by its name, such as http://localhost:${port || 80}.`;
  return fail("invalid_request", message);
}

async function newChallenge(ctx: Context) {
  return Uint8Array.fromHex(await challengeOf(ctx, "challenge", Date.now() + CHALLENGE_MS));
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
    expiresAt = await expiryOf(ctx, "challenge", signed.toString("hex"));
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
    userID: Uint8Array.fromHex(await handleOf(ctx, accountId, invite.id)),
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
  const { key, browser } = await newBrowser(ctx, accountId, site);
  const signIn = await decideAt(ctx, accountId, "join", invite.codeHash, passkey, browser);
  return { key, signIn };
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
  const { key, browser } = await newBrowser(ctx, accountId, site);
  const signIn = await decideAt(ctx, accountId, "signIn", memberId, authenticationInfo.newCounter, browser);
  return { key, signIn };
}
