import { clientOf } from "./client.ts";
import { PROBE_WRAPPER } from "./probe.ts";

/** A new key of an account, with any of its own `routing`, `guardrails` and `tracing`. */
export async function shapedKey(account, parts = {}, fields = {}) {
  const key = await account.newKey(fields);
  const set = (part, body) => account.data("PUT", `/api/v1/keys/${key.hash}/${part}`, body);
  for (const [part, body] of Object.entries(parts)) await set(part, body);
  return { ...key, set };
}

export async function rotated(account, { hash }) {
  const { json } = await account.request("POST", `/api/v1/keys/${hash}/rotate`, { grace: "1h" });
  return { ...clientOf(account.url, json.key), hash: json.data.hash };
}

export const saying = (content) => ({ messages: [{ role: "user", content }] });

/** The probe's wrapper, which also answers /trips with how many calls the Worker has made to objects so far. */
export const COUNTING_WRAPPER = `${PROBE_WRAPPER.replace("export default {", "const probing = {")}
let trips = 0;
const counted = (stub) =>
  new Proxy(stub, { get: (_, method) => method === "then" ? undefined : (...args) => (trips++, stub[method](...args)) });
const counting = (objects) => ({
  idFromName: (name) => objects.idFromName(name),
  idFromString: (id) => objects.idFromString(id),
  get: (...args) => counted(objects.get(...args)),
  getByName: (...args) => counted(objects.getByName(...args)),
});
let watched;
export default {
  ...probing,
  fetch(request, env, lifetime) {
    if (new URL(request.url).pathname === "/trips") return Response.json(trips);
    watched ??= Object.fromEntries(
      Object.entries(env).map(([name, value]) => [name, value?.idFromString ? counting(value) : value]),
    );
    return probing.fetch(request, watched, lifetime);
  },
};`;
