import * as z from "zod";
import type { Grant } from "../../core/inventory/declarations.ts";
import { joinOptions, joinTeam, signInMember, signInOptions } from "../../services/teams/passkeys.ts";
import { route } from "../route.ts";
import { Invite, presentInvite } from "./shapes.ts";
import { ADDRESS, limited, SignedInReply, USER_AGENT } from "./signing-in.ts";

const Code = z.string().trim().max(200).describe("From the invite.");
const Bytes = z.base64url().max(16_384);
const Options = z.record(z.string(), z.unknown());

/** What `PublicKeyCredential.toJSON()` gives. Only the parts that are signed, or that name the passkey, are read. */
function credentialWith<Response extends z.ZodObject>(response: Response) {
  const id = Bytes.max(1400);
  return z.object({ id, rawId: id, type: z.literal("public-key"), response });
}

const NewCredential = credentialWith(z.object({ clientDataJSON: Bytes, attestationObject: Bytes }));
const Assertion = credentialWith(
  z.object({ clientDataJSON: Bytes, authenticatorData: Bytes, signature: Bytes, userHandle: Bytes }),
);

const PROOF: Grant = {
  class: "setting",
  use: "An invite's code and a passkey's signature are checked in memory.",
  kept: "The passkey's id, public key and counter, in team_members and Account.members. For five minutes, a keyed digest of the challenge, in a Limiter.",
};

const startJoining = route({
  method: "post",
  path: "/api/v1/passkeys/join/options",
  summary: "Read an invite, and get the options for navigator.credentials.create",
  access: "public",
  reads: {
    body: { class: "lookup", use: "An invite's code, by which the invite is found.", kept: "Nothing." },
  },
  body: z.strictObject({ code: Code }),
  reply: z.object({ data: z.object({ team_name: z.string(), invite: Invite, options: Options }) }),
  async handle({ ctx, origin, body }) {
    const { options, invite, team } = await joinOptions(ctx, { origin: origin() }, body.code);
    return { data: { team_name: team.name, invite: presentInvite(invite), options: { ...options } } };
  },
});

const join = route({
  method: "post",
  path: "/api/v1/passkeys/join",
  summary: "Join a team with an invite and a new passkey, and sign in",
  access: "public",
  reads: { body: PROOF, address: ADDRESS, headers: [USER_AGENT] },
  body: z.strictObject({ code: Code, credential: NewCredential }),
  reply: SignedInReply,
  status: 201,
  handle({ ctx, origin, address, headers, body: { code, credential } }) {
    const site = { origin: origin(), userAgent: headers["user-agent"] };
    return limited(ctx, address(), () =>
      joinTeam(ctx, site, code, { ...credential, clientExtensionResults: {} }),
    );
  },
});

const startSigningIn = route({
  method: "post",
  path: "/api/v1/passkeys/sign-in/options",
  summary: "Get the options for navigator.credentials.get",
  access: "public",
  reply: z.object({ data: z.object({ options: Options }) }),
  handle: async ({ ctx, origin }) => ({
    data: { options: { ...(await signInOptions(ctx, { origin: origin() })) } },
  }),
});

const signIn = route({
  method: "post",
  path: "/api/v1/passkeys/sign-in",
  summary: "Sign in with a passkey",
  access: "public",
  reads: { body: PROOF, address: ADDRESS, headers: [USER_AGENT] },
  body: z.strictObject({ credential: Assertion }),
  reply: SignedInReply,
  status: 201,
  handle({ ctx, origin, address, headers, body: { credential } }) {
    const site = { origin: origin(), userAgent: headers["user-agent"] };
    return limited(ctx, address(), () =>
      signInMember(ctx, site, { ...credential, clientExtensionResults: {} }),
    );
  },
});

export const passkeyRoutes = [startJoining, join, startSigningIn, signIn];
