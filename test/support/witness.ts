import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { text } from "node:stream/consumers";
import { listen } from "../../cli/local/http.ts";
import { openCheckpoint } from "../../core/tlog/checkpoint.ts";
import { EMPTY_ROOT, isConsistent } from "../../core/tlog/merkle.ts";
import { KEY_TYPES, parseKey } from "../../core/tlog/note.ts";

/** Makes the lines of c2sp.org/tlog-cosignature, with none of the gateway's code. */
export function cosigner(name) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const typed = Buffer.concat([
    Buffer.of(4),
    publicKey.export({ type: "spki", format: "der" }).subarray(-32),
  ]);
  const id = createHash("sha256").update(`${name}\n`).update(typed).digest().subarray(0, 4);
  return {
    name,
    key: `${name}+${id.toString("hex")}+${typed.toString("base64")}`,
    line(checkpoint, time = Math.floor(Date.now() / 1000)) {
      const stamp = Buffer.alloc(8);
      stamp.writeBigUInt64BE(BigInt(time));
      const message = `cosignature/v1\ntime ${time}\n${checkpoint.split("\n\n")[0]}\n`;
      return `— ${name} ${Buffer.concat([id, stamp, sign(null, Buffer.from(message), privateKey)]).toString("base64")}\n`;
    },
  };
}

const REQUEST = /^old (0|[1-9]\d*)\n((?:[A-Za-z0-9+/]{43}=\n){0,63})\n(.+)$/s;

/** Stands in for a witness of c2sp.org/tlog-witness. It knows no log until it is given `logKey`. */
export async function startWitness(name) {
  const witness = { ...cosigner(name), logKey: null, head: { size: 0, root: EMPTY_ROOT }, statuses: [] };
  function addCheckpoint(body) {
    const [, old, lines, note] = REQUEST.exec(body) ?? [];
    if (!note) return [400];
    if (!witness.logKey?.startsWith(`${note.split("\n")[0]}+`)) return [404];
    let head = null;
    try {
      head = openCheckpoint(note, parseKey(witness.logKey, KEY_TYPES.signature));
    } catch {
      return [403];
    }
    if (Number(old) > head.size) return [400];
    if (Number(old) !== witness.head.size) return [409, `${witness.head.size}\n`];
    const proof = (lines.match(/.+/g) ?? []).map((line) => Buffer.from(line, "base64"));
    if (!isConsistent(witness.head, head, proof)) return [422];
    witness.head = head;
    return [200, witness.line(note)];
  }
  const listener = await listen(async (request, response) => {
    const isKnown = request.method === "POST" && request.url === "/add-checkpoint";
    const [status, body] = isKnown ? addCheckpoint(await text(request)) : [404];
    witness.statuses.push(status);
    response.writeHead(status, status === 409 ? { "content-type": "text/x.tlog.size" } : {}).end(body);
  });
  return Object.assign(witness, listener);
}
