import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { obliviousFetch } from "../../sdk/oblivious-fetch.ts";
import { runCli, startCli } from "../support/cli.ts";
import { HELLO, readReply } from "../support/client.ts";
import { openTestDatabase } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { peerKeys, peerRequest } from "../support/ohttp-peer.ts";
import { answer } from "../support/replies.ts";

test("`waybill relay` waits for a slow reply, and prints nothing of it but a count", async () => {
  const gateway = await startGateway();
  onTestFinished(gateway.stop);
  // Longer than the relay keeps an idle connection.
  const { model } = await gateway.offer({ reply: (...call) => sleep(5000).then(() => answer()(...call)) });
  const { key } = await gateway.admin.data("POST", "/admin/relays", { name: "test" });
  const flags = ["--gateway", `${gateway.url}/`, "--port", "0", "--json"];
  const relay = startCli(["relay", ...flags], { env: { WAYBILL_RELAY_KEY: `${key}\r\n` } });
  const { url } = JSON.parse(await relay.lineMatching(/^\{/));

  const headers = { authorization: `Bearer ${(await gateway.account()).key}` };
  const request = { method: "POST", headers, body: JSON.stringify({ model, messages: HELLO }) };
  const reply = await obliviousFetch({ relay: url })(`${gateway.url}/v1/chat/completions`, request);
  expect((await readReply(reply)).content).toBe("Hello there.");
  expect(await relay.signal("SIGTERM")).toBe(0);
  expect([...relay.stdout, ...relay.stderr].map((line) => JSON.parse(line))).toEqual([
    { url },
    { relayed: 2, refused_by_gateway: 0, refused_by_relay: 0, failed: 0 },
  ]);
});

test.each([
  [[], "--gateway must be a URL"],
  [["--gateway", "http://gateway.invalid"], "must use https"],
  [["--gateway", "http://127.0.0.1:1/v1"], "takes no path"],
])("`waybill relay` refuses %j in one line", async (flags, reason) => {
  const { code, stderr } = await runCli(["relay", "--port", "0", ...flags]);
  expect([code, stderr]).toEqual([1, [expect.stringContaining(reason)]]);
});

test("another isolate opens a request and knows it for a replay; with OHTTP off, none is served", async () => {
  const database = await openTestDatabase();
  onTestFinished(() => database.close());
  let dataDir: string | undefined;
  async function withGateway(use, variables) {
    const gateway = await startGateway({ database, dataDir, variables });
    dataDir = gateway.dataDir;
    return use(gateway.url + GATEWAY_PATH).finally(gateway.stop);
  }
  let sent = null;
  const statusAt = async (url) => {
    sent ??= await peerRequest((await peerKeys(url))[0], new Request(new URL("/v1/models", url)));
    return (await sent.open(await sent.post(url))).response.status;
  };
  expect([await withGateway(statusAt), await withGateway(statusAt)]).toEqual([200, 409]);
  const whenOff = async (url) => [(await fetch(url)).status, (await sent.post(url)).status];
  expect(await withGateway(whenOff, { OHTTP: "false" })).toEqual([404, 404]);
});
