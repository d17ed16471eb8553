// A real redis-server on loopback, behind a stand-in for Upstash's REST API.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { listen, sendJson } from "../../cli/local/http.ts";
import { scratchDir } from "./database.ts";
import { freePort, startGroup } from "./processes.ts";

export const UPSTASH_TOKEN = "upstash-token-0123456789abcdef";

const MAX_REQUEST_BYTES = 10 * 1024 * 1024;
/** Commands that need a connection of their own. */
const UNSUPPORTED = /^(?:b[lrz]pop\w*|brpoplpush|watch|unwatch|multi|exec|discard|select|auth|cluster)$/i;

class RedisError extends Error {}

/** One RESP 2 value, from the text that `rest.text` starts with. */
function takeValue(rest) {
  const take = (length) => {
    const taken = rest.text.slice(0, length);
    rest.text = rest.text.slice(length + 2);
    return taken;
  };
  const line = take(rest.text.indexOf("\r\n"));
  const [type, value, count] = [line[0], line.slice(1), Number(line.slice(1))];
  if (type === "-") throw new RedisError(value);
  if (type === "+") return value;
  if (type === ":") return count;
  if (count < 0) return null;
  return type === "$" ? take(count) : Array.from({ length: count }, () => takeValue(rest));
}

const encoded = (command) =>
  `*${command.length}\r\n${command.map((word) => `$${Buffer.byteLength(String(word))}\r\n${word}\r\n`).join("")}`;

/** It takes only a command in the body of a POST to its root, which is one of the forms that Upstash documents. */
export async function startUpstash() {
  const [port, dir] = [await freePort(), scratchDir()];
  const flags = { bind: "127.0.0.1", port, dir, save: "", rdbcompression: "no" };
  let server: ReturnType<typeof startGroup>;
  const redis = {
    /** Each request that the stand-in has had. */
    requests: [],
    /** If set, it answers in the stand-in's place. */
    trouble: null,
    async start() {
      server = startGroup(
        "redis-server",
        Object.entries(flags).flatMap(([name, value]) => [`--${name}`, `${value}`]),
      );
      await server.lineMatching(/Ready to accept connections/);
    },
    stop: () => server.signal(),
    async run(...command) {
      const socket = connect(port, flags.bind);
      await once(socket, "connect");
      socket.write(encoded(command) + encoded(["QUIT"]));
      return takeValue({ text: await text(socket) });
    },
    /** The server's own file of all that it holds, uncompressed. */
    async snapshot() {
      await redis.run("SAVE");
      return readFileSync(join(dir, "dump.rdb"), "latin1");
    },
  };

  const listener = await listen(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    const refuse = (status, error) => sendJson(response, status, { error });
    redis.requests.push({ headers, body });
    if (redis.trouble) return redis.trouble(response);
    if (headers.authorization !== `Bearer ${UPSTASH_TOKEN}`) return refuse(401, "WRONGPASS invalid password");
    if (method !== "POST") return refuse(405, "Method not allowed");
    if (Buffer.byteLength(body) > MAX_REQUEST_BYTES) return refuse(400, "ERR max request size exceeded");
    const command = url === "/" && commandIn(body);
    if (!command) return refuse(400, "ERR failed to parse command");
    if (UNSUPPORTED.test(command[0])) return refuse(400, "ERR Command is not allowed in REST");
    try {
      sendJson(response, 200, { result: await redis.run(...command) });
    } catch (error) {
      if (!(error instanceof RedisError)) throw error;
      refuse(400, error.message);
    }
  });
  await redis.start();
  return Object.assign(redis, {
    url: listener.url,
    close: () => Promise.all([redis.stop(), listener.close()]),
  });
}

function commandIn(body) {
  try {
    const command = JSON.parse(body);
    return command.length > 0 && command.every((word) => /^(string|number)$/.test(typeof word)) && command;
  } catch {
    return null;
  }
}
