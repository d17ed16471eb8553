import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lockFolder } from "../../cli/files/lock.ts";
import { formatUsd, parseUsd } from "../../core/money/pico.ts";
import { runCli, startCli, startDev } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { scratchDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";

const COST = 2n ** 30n;
const FILL = 2048n * COST;

async function started(args, env) {
  const group = startCli([...args, "--port", "0", "--json"], { env });
  return { group, ...JSON.parse(await group.lineMatching(/^\{/)) };
}

test("`waybill proxy`, killed three times under load, ends with all that its calls did not cost", async () => {
  const gateway = await startDev(["--data", scratchDir()]);
  const provider = await gateway.offer({
    spec: { pricing: { prompt: "0", completion: "0", request: formatUsd(COST) } },
  });
  const { key } = await gateway.admin.data("POST", "/admin/relays", { name: "test" });
  const relay = await started(["relay", "--gateway", gateway.url], { WAYBILL_RELAY_KEY: key });
  const dir = join(scratchDir(), "wallet");
  const flags = ["proxy", "--relay", relay.url, "--wallet", dir];

  const filling = ["--url", gateway.url, "--fill", formatUsd(FILL)];
  for (const round of [1, 2, 3]) {
    const proxy = await started([...flags, ...(round === 1 ? filling : [])], {
      WAYBILL_API_KEY: gateway.ready.api_key,
    });
    const callers = Array.from({ length: 8 }, async (_, index) => {
      for (;;)
        expect(
          (await clientOf(proxy.url, "unused").chat(provider.model, { stream: index % 2 === 0 })).content,
        ).toBe("Hello there.");
    });
    const ends = Promise.allSettled(callers);
    await eventually(() => expect(provider.calls.length).toBeGreaterThan(30 * round));
    await proxy.group.signal("SIGKILL");
    expect((await ends).map(({ reason }) => reason.name)).toEqual(Array(8).fill("TypeError"));
    expect(JSON.parse(readFileSync(join(dir, "wallet.json"), "utf8")).orders).not.toEqual([]);
  }

  const { wallet, group } = await started(flags);
  await gateway.expectReconciled();
  const { spent_pico } = await gateway.admin.data("GET", "/admin/tokens");
  expect([wallet.pending_usd, parseUsd(wallet.usd)]).toEqual(["0", FILL - BigInt(spent_pico)]);
  expect(statSync(join(dir, "wallet.json")).mode & 0o777).toBe(0o600);
  expect(await group.signal("SIGINT")).toBe(0);

  writeFileSync(join(dir, "wallet.json"), "{");
  expect(await runCli(flags)).toMatchObject({
    code: 1,
    stderr: [expect.stringContaining("wallet is damaged")],
  });
  expect(readFileSync(join(dir, "wallet.json"), "utf8")).toBe("{");
});

test("of two that find the same stale lock, one gets the folder", async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, "lock"), "");
  let release = null;
  const slower = await lockFolder(dir, async () => {
    release = await lockFolder(dir);
  });
  await Promise.all([release(), slower?.()]);
  expect(slower).toBeNull();
});

test.each([
  [["--lane", "secret"], "--lane must be one of"],
  [["--lane", "unlinkable"], "needs a --relay"],
  [["--relay", "relay.example"], "--relay must start with http"],
  [["--relay", "http://127.0.0.1:9", "--fill", "5"], "--fill needs WAYBILL_API_KEY"],
  [["--no-tokens", "--fill", "5"], "need tokens"],
])("`waybill proxy %s` names its fault", async (flags, fault) => {
  const { code, stderr } = await runCli(["proxy", "--wallet", scratchDir(), ...flags]);
  expect([code, stderr]).toEqual([1, [expect.stringContaining(fault)]]);
});
