import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { encode } from "cborg";
import { clientOf } from "./client.ts";

const [PRESENT, VERIFIED, ATTESTED] = [0x01, 0x04, 0x40];

const sha256 = (data) => createHash("sha256").update(data).digest();
const text = (bytes) => Buffer.from(bytes).toString("base64url");

/** A passkey needs a host name. */
export const siteOf = (gateway) => gateway.url.replace("127.0.0.1", "localhost");

/** An ES256 authenticator and its browser, after WebAuthn's sections 5.8.1 and 6.1. `as` overrides what they would say. */
function newPasskey(origin) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const id = randomBytes(16);
  const kept = { count: 0 };
  const credential = (response) => ({ id: text(id), rawId: text(id), type: "public-key", response });
  const clientData = (type, { challenge }, as) =>
    Buffer.from(JSON.stringify({ type, challenge, origin: as.origin ?? origin }));
  const authenticatorData = (rpId, flags, as) => {
    const count = Buffer.alloc(4);
    count.writeUInt32BE(as.count ?? ++kept.count);
    return Buffer.concat([
      sha256(rpId),
      Buffer.of(PRESENT | flags | (as.isUnverified ? 0 : VERIFIED)),
      count,
    ]);
  };
  return {
    create(options, as = {}) {
      kept.userHandle = options.user.id;
      const { x, y } = publicKey.export({ format: "jwk" });
      const point = [x, y].map((part, index) => [-2 - index, Buffer.from(part, "base64url")]);
      const cose = encode(new Map([[1, 2], [3, -7], [-1, 1], ...point]));
      const attested = [Buffer.alloc(16), Buffer.of(0, id.length), id, cose];
      const authData = Buffer.concat([authenticatorData(options.rp.id, ATTESTED, as), ...attested]);
      return credential({
        clientDataJSON: text(clientData("webauthn.create", options, as)),
        attestationObject: text(encode({ fmt: "none", attStmt: {}, authData, ...as.attestation })),
      });
    },

    get(options, as = {}) {
      const [client, data] = [
        clientData("webauthn.get", options, as),
        authenticatorData(options.rpId, 0, as),
      ];
      return credential({
        clientDataJSON: text(client),
        authenticatorData: text(data),
        signature: text(sign("sha256", Buffer.concat([data, sha256(client)]), privateKey)),
        userHandle: kept.userHandle,
      });
    },
  };
}

/** A person at a gateway, with one passkey. Joining and signing in give the whole reply. */
export function personAt(gateway, init = {}) {
  const site = clientOf(siteOf(gateway), null);
  const passkey = newPasskey(site.url);
  const post = (path, body) => site.request("POST", `/api/v1/passkeys/${path}`, body, init);
  const optionsFor = async (path, body) =>
    (await site.data("POST", `/api/v1/passkeys/${path}/options`, body)).options;
  const create = async (code, as) => passkey.create(await optionsFor("join", { code }), as);
  const assertion = async (as) => passkey.get(await optionsFor("sign-in"), as);
  return {
    post,
    create,
    assertion,
    join: async (code, as) => post("join", { code, credential: await create(code, as) }),
    signIn: async (as) => post("sign-in", { credential: await assertion(as) }),
  };
}

export async function invite(inviter, team, role, name = "Guest") {
  const { json, text } = await inviter.request("POST", `/api/v1/teams/${team.id}/invites`, { name, role });
  if (!json.code) throw new Error(text);
  return { ...json.data, code: json.code, url: json.url };
}

/** Invites someone, and gives the client of their first browser. `again` signs another in. */
export async function addMember(gateway, inviter, team, role, name) {
  const person = personAt(gateway);
  const browserOf = ({ json, text }) => {
    if (!json.key) throw new Error(text);
    const again = async () => browserOf(await person.signIn());
    return { ...clientOf(gateway.url, json.key), hash: json.data.id, id: json.data.member_id, person, again };
  };
  return browserOf(await person.join((await invite(inviter, team, role, name)).code));
}

export const addTeam = (account, more = {}) =>
  account.data("POST", "/api/v1/teams", { name: "test", ...more });
