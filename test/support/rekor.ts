import { createHash, createPublicKey, generateKeyPairSync, sign, verify } from "node:crypto";
import { text } from "node:stream/consumers";
import canonicalize from "canonicalize";
import * as z from "zod";
import { listen, sendJson } from "../../cli/local/http.ts";
import { inclusionRanges, leafHash } from "../../core/tlog/merkle.ts";
import { buildTree, TiledTree } from "../../core/tlog/tiles.ts";

// Stands in for Rekor's API v1, for entries of type rekord 0.0.1 with an x509 signature.

const ENTRIES = "/api/v1/log/entries";
const TREE_ID = 0x108e9186e8c5677an;
/** An entry's index counts earlier shards, and the index in its proof does not. */
const EARLIER_SHARDS = 1000;

const Bytes = z.base64().min(1);
const Proposed = z.strictObject({
  apiVersion: z.literal("0.0.1"),
  kind: z.literal("rekord"),
  spec: z.strictObject({
    data: z.strictObject({ content: Bytes }),
    signature: z.strictObject({
      format: z.literal("x509"),
      content: Bytes,
      publicKey: z.strictObject({ content: Bytes }),
    }),
  }),
});

const sha256 = (bytes) => createHash("sha256").update(bytes).digest();
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const decode = (base64) => Buffer.from(base64, "base64");

/** The entry as Rekor keeps it, or null if its signature does not verify. */
function canonicalBody({ spec: { data, signature }, ...rest }) {
  const key = createPublicKey(decode(signature.publicKey.content));
  if (!verify(null, decode(data.content), key, decode(signature.content))) return null;
  const content = Buffer.from(key.export({ type: "spki", format: "pem" })).toString("base64");
  const hash = { algorithm: "sha256", value: hex(sha256(decode(data.content))) };
  return canonicalize({
    ...rest,
    spec: { data: { hash }, signature: { ...signature, publicKey: { content } } },
  });
}

export function rekorLog() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const der = publicKey.export({ type: "spki", format: "der" });
  const signed = (message) => sign("sha256", Buffer.from(message), privateKey);
  const bodies = ["one", "two", "three", "four", "five"];
  const idOf = (body) => TREE_ID.toString(16) + hex(leafHash(body));

  function read(id) {
    const index = bodies.findIndex((body) => idOf(body) === id);
    if (index < 0) return null;
    const { tiles, root } = buildTree(bodies.map((body) => leafHash(body)));
    const note = `rekor.example - ${TREE_ID}\n${bodies.length}\n${Buffer.from(root).toString("base64")}\n`;
    const line = Buffer.concat([sha256(der).subarray(0, 4), signed(note)]).toString("base64");
    const entry = {
      body: Buffer.from(bodies[index]).toString("base64"),
      integratedTime: 1_790_000_000 + index,
      logID: hex(sha256(der)),
      logIndex: EARLIER_SHARDS + index,
    };
    const inclusionProof = {
      checkpoint: `${note}\n— rekor.example ${line}\n`,
      hashes: inclusionRanges(index, bodies.length).map((range) => hex(new TiledTree(tiles).hashOf(range))),
      logIndex: index,
      rootHash: hex(root),
      treeSize: bodies.length,
    };
    const signedEntryTimestamp = signed(canonicalize(entry)).toString("base64");
    return { [id]: { ...entry, verification: { inclusionProof, signedEntryTimestamp } } };
  }

  function add(json) {
    const { data } = Proposed.safeParse(json);
    const body = data && canonicalBody(data);
    if (!body) return { status: 400 };
    if (bodies.includes(body)) return { status: 409, id: idOf(body) };
    bodies.push(body);
    return { status: 201, id: idOf(body) };
  }
  return { der, pem: publicKey.export({ type: "spki", format: "pem" }), add, read };
}

export async function startRekor() {
  const rekor = { ...rekorLog(), statuses: [], alter: (reply) => reply };
  const listener = await listen(async (request, response) => {
    const answer = (status, reply) => {
      rekor.statuses.push(status);
      sendJson(response, status, reply ? rekor.alter(reply) : { code: status, message: "refused" });
    };
    if (request.method === "GET") {
      const reply = rekor.read(request.url.replace(`${ENTRIES}/`, ""));
      return answer(reply ? 200 : 404, reply);
    }
    if (request.url !== ENTRIES) return answer(404);
    if (request.headers["content-type"] !== "application/json") return answer(415);
    const { status, id } = rekor.add(JSON.parse(await text(request)));
    if (id) response.setHeader("location", `${ENTRIES}/${id}`);
    answer(status, status === 201 && rekor.read(id));
  });
  return Object.assign(rekor, listener);
}
