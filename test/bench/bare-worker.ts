// The least that a gateway on Workers can do, run in the same way as Waybill: ceilings for its speed.
import { startRuntime } from "../../cli/local/runtime.ts";

const [providerUrl, objectsDir, name] = process.argv.slice(2);

const HANDLERS = {
  "Bare Worker": "(request, env) => fetch(env.PROVIDER + new URL(request.url).pathname, request)",
  // It signs a whole reply, and sees each chunk of a stream. It has no key, no routing and no ledger.
  "Reading Worker": `async (request, env, lifetime) => {
    signer ??= await crypto.subtle.generateKey("Ed25519", false, ["sign"]);
    const body = JSON.stringify({ ...(await request.json()), model: "bench" });
    const reply = await fetch(env.PROVIDER + new URL(request.url).pathname, { method: "POST", body });
    if (reply.headers.get("content-type") === "text/event-stream") {
      const { readable, writable } = new IdentityTransformStream();
      const [reader, writer] = [reply.body.getReader(), writable.getWriter()];
      const copy = async () => {
        for (let read = await reader.read(); !read.done; read = await reader.read()) await writer.write(read.value);
        await writer.close();
      };
      lifetime.waitUntil(copy());
      return new Response(readable);
    }
    const answer = JSON.stringify({ ...(await reply.json()), id: crypto.randomUUID() });
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(body + answer));
    const receipt = await crypto.subtle.sign("Ed25519", signer.privateKey, digest);
    return new Response(answer, { headers: { "x-receipt": new Uint8Array(receipt).toBase64() } });
  }`,
};

const script = `
  import { DurableObject } from "cloudflare:workers";
  export class Account extends DurableObject {}
  let signer;
  export default { fetch: ${HANDLERS[name]} };`;

const { url } = await startRuntime({
  script,
  port: 0,
  objectsDir,
  variables: { PROVIDER: providerUrl },
  onLog: console.error,
});
console.log(JSON.stringify({ url }));
