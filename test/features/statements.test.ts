import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { verdictOf } from "../../core/proofs/report.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { checkPack, checkStatement } from "../../core/statements/check.ts";
import { runCli } from "../support/cli.ts";
import { scratchDir } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { addMovements, copyCall, fetchPack, newCallId, resignerOf } from "../support/statements.ts";

// A call is 10 prompt and 5 completion tokens: 20,000,000 pico-USD at `cheap`, 70,000,000 at `dear`.
const YEAR = new Date().getUTCFullYear() + 1;
const [JANUARY, FEBRUARY] = [`${YEAR}-01`, `${YEAR}-02`];
const days = (from, to = from) => `from=${YEAR}-${from}&to=${YEAR}-${to}`;
const tally = (count, pico) => ({ count, amount_pico: String(pico) });

let [gateway, trust, resign, cheap, dear, owner, app, calls, january, pack] = [];

const run = (job) => gateway.admin.data("POST", `/admin/jobs/${job}/run`);
const statementOf = (account, month) => account.data("GET", `/api/v1/statements/${month}`);
const verify = (parts, statement) => verdictOf((report) => checkPack(parts, trust, report, statement));
const verifyStatement = (saved) => verdictOf((report) => checkStatement(saved, trust, report));
const said = ({ steps }, wanted) =>
  steps.flatMap(({ status, says }) => (status === wanted ? says : [])).join("\n");
const failure = async (verdict) => said(await verdict, "failed");
const move = (kind, amount_usd, reference) =>
  gateway.admin.data("POST", `/admin/accounts/${owner.id}/${kind}s`, { amount_usd, reference });

async function skipTo(time) {
  const probe = probeOf(gateway);
  await probe.skip(Date.parse(`${YEAR}-${time}Z`) - (await probe.skip(0)));
}

/** Changes a copy. */
function changed(saved, change) {
  const copy = structuredClone(saved);
  change(copy);
  return copy;
}

/** The same, and has the gateway's own key sign the result. */
const forged = (saved, change) =>
  changed(saved, (copy) => {
    change(copy);
    copy.signed = resign(copy.signed, copy.manifest ?? copy.statement);
  });

beforeAll(async () => {
  gateway = await startGateway({ wrapper: PROBE_WRAPPER, variables: { GENERATION_RETENTION: "90d" } });
  cheap = (await gateway.offer({ model: "test/cheap", id: "one" })).model;
  const pricing = { prompt: "0.000003", completion: "0.000008" };
  dear = (await gateway.offer({ model: "test/dear", id: "two", spec: { pricing } })).model;
  owner = await gateway.account("5");
  app = await owner.newKey();
  await owner.chat(cheap);

  await skipTo("01-30T12:00:00");
  calls = [await app.chat(cheap), await app.chat(dear)];
  await move("credit", "2", "top-up");
  await skipTo("01-31T23:58:00");
  calls.push(await owner.chat(cheap));
  await move("adjustment", "-0.5", "correction");
  await skipTo("02-01T00:02:00");
  calls.push(await owner.chat(dear));

  await run("anchor");
  await run("tlog");
  trust = { logKey: (await gateway.anonymous.request("GET", "/tlog/key")).text.trim() };
  resign = await resignerOf(gateway);
  january = await statementOf(owner, JANUARY);
  [{ data: pack }] = await fetchPack(owner, days("01-01", "01-31"));
});

// The books are not reconciled at the end: some tests write to the ledger behind the account's back.
afterAll(() => gateway.stop());

describe("a statement", () => {
  test("has the month's movements, and the next month opens where it closes", async () => {
    expect(january.statement).toEqual({
      v: 1,
      account_id: owner.id,
      month: JANUARY,
      as_of: expect.stringContaining(`${FEBRUARY}-01T00:0`),
      final: true,
      opening_pico: "4999980000000",
      credits: tally(1, 2e12),
      adjustments: tally(1, -5e11),
      charges: tally(3, 110e6),
      closing_pico: "6499870000000",
      by_day: [
        { name: `${JANUARY}-30`, ...tally(2, 90e6) },
        { name: `${JANUARY}-31`, ...tally(1, 20e6) },
      ],
      by_model: [
        { name: cheap, ...tally(2, 40e6) },
        { name: dear, ...tally(1, 70e6) },
      ],
      by_key: expect.arrayContaining([{ name: app.hash, ...tally(2, 90e6) }]),
    });
    expect(await gateway.claims(january.signed)).toEqual(january.statement);
    expect(said(await verifyStatement({ data: january }), "proved")).toContain(
      "opens at $4.99998 and, after $2 of credits, -$0.5 of adjustments and 3 charges of $0.00011, closes at $6.49987.",
    );

    const february = await statementOf(owner, FEBRUARY);
    expect(february.statement).toMatchObject({
      final: false,
      opening_pico: "6499870000000",
      closing_pico: "6499800000000",
    });
    expect(said(await verifyStatement(february), "not_proved")).toContain(
      `not final: it goes up to ${february.statement.as_of}`,
    );
  });

  test("any ledger's months agree with sums worked out here, to the millisecond and the pico-dollar", async () => {
    const edges = ["2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"].map(Date.parse);
    const movement = fc.record({
      kind: fc.constantFrom("credit", "adjustment", "charge", "charge", "charge", "charge"),
      size: fc.bigInt({ min: 1n, max: 10n ** 20n }),
      at: fc.oneof(
        fc.constantFrom(...edges.flatMap((edge) => [edge - 1, edge])),
        fc.noBias(fc.integer({ min: edges[0], max: edges[3] })),
      ),
    });
    const seed = Number(process.env.SEED ?? 1);
    for (const count of [1, 20, 1500]) {
      const account = await gateway.account();
      const drawn = fc.sample(movement, { seed, numRuns: count });
      const rows = [{ kind: "credit", size: 10n ** 24n, at: 0 }, ...drawn].map((row, index) => ({
        ...row,
        pico: row.kind === "credit" || (row.kind === "adjustment" && index % 2) ? row.size : -row.size,
      }));
      await addMovements(
        gateway,
        account.id,
        rows.map(({ kind, pico, at }, index) => ({
          kind,
          pico: String(pico),
          at: new Date(at),
          ...(kind === "charge" && { id: newCallId(), key: String(index).padStart(64, "0") }),
        })),
      );
      const sum = (some) => some.reduce((total, { pico }) => total + pico, 0n);
      for (const month of [1, 2, 3]) {
        const [start, end] = edges.slice(month - 1);
        const of = (kind) => rows.filter((row) => row.kind === kind && row.at >= start && row.at < end);
        const saved = await statementOf(account, `2024-0${month}`);
        expect(saved.statement).toMatchObject({
          opening_pico: String(sum(rows.filter(({ at }) => at < start))),
          credits: tally(of("credit").length, sum(of("credit"))),
          adjustments: tally(of("adjustment").length, sum(of("adjustment"))),
          charges: tally(of("charge").length, -sum(of("charge"))),
          closing_pico: String(sum(rows.filter(({ at }) => at < end))),
        });
        expect(saved.statement.by_key).toHaveLength(Math.min(of("charge").length, 201));
        expect(await failure(verifyStatement(saved))).toBe("");
      }
    }
  });

  test("has business details beside it, as text in its CSV, and never signed or audited", async () => {
    const put = (body) => owner.request("PUT", "/api/v1/business-details", body);
    await put({ name: '=HYPERLINK("x")', address: "1 Rue d'Été\r\n=2+2", tax_id: "-7", reference: " " });
    const { business, signed } = await statementOf(owner, JANUARY);
    const details = { name: '=HYPERLINK("x")', address: "1 Rue d'Été\n=2+2", tax_id: "-7", reference: null };
    expect([business, await owner.data("GET", "/api/v1/business-details")]).toEqual([details, details]);
    const audit = (await owner.request("GET", "/api/v1/audit")).text;
    expect(audit).toContain("business.saved");
    expect(audit + JSON.stringify(await gateway.claims(signed))).not.toContain("HYPERLINK");

    const { text } = await owner.request("GET", `/api/v1/statements/${JANUARY}?format=CSV`);
    const lines = text.split("\r\n");
    expect([lines[0], ...lines.slice(4, 14)]).toEqual([
      "\ufeffitem,detail,count,amount_usd",
      "final,true,,",
      `business_name,"'=HYPERLINK(""x"")",,`,
      `business_address,"1 Rue d'Été\n=2+2",,`,
      "business_tax_id,'-7,,",
      "opening_balance,,,4.99998",
      "credits,,1,2",
      "adjustments,,1,-0.5",
      "charges,,3,0.00011",
      "closing_balance,,,6.49987",
      `charges_by_day,${JANUARY}-30,2,0.00009`,
    ]);
    expect((await put({ address: "a\0" })).error.message).toMatch(/^address: must have no control/);
    expect((await put({})).json).toEqual({ data: null });
    expect(await gateway.db.sql("select * from business_details")).toEqual([]);
  });

  test.each([
    [
      "differs from what is signed, at statement.closing_pico",
      changed,
      (s) => (s.statement.closing_pico = "1"),
    ],
    ["differs from what is signed, at statement.paid", changed, (s) => (s.statement.paid = "\ud800")],
    ["malformed at statement.credits.count", changed, (s) => (s.statement.credits.count = "1")],
    ["is signed as something else", changed, (s) => (s.signed = calls[0].receipt)],
    ["is not signed by any of these keys", changed, (s) => (s.signed = s.signed.replace(".ey", ".fy"))],
    ["closes at $0, but its movements come to $6.49987", forged, (s) => (s.statement.closing_pico = "0")],
    ["3 charges of $0.00011, but 2 charges of $0.00009 in by_day", forged, (s) => s.statement.by_day.pop()],
  ])("fails when it %s", async (reason, alter, change) => {
    expect(await failure(verifyStatement(alter(january, change)))).toContain(reason);
  });
});

describe("a proof pack", () => {
  test("with its month's statement proves that the bill is exactly its receipts", async () => {
    expect(pack.receipts).toEqual(calls.slice(0, 3).map(({ receipt }) => receipt));
    const verdict = await verify([pack], january);
    expect(verdict.ok).toBe(true);
    expect(said(verdict, "proved").split("\n")).toEqual(
      expect.arrayContaining([
        "The log commits the gateway to 3 of 3 receipts.",
        "The charge is the counts times the logged prices, for 3 of 3 receipts.",
        `The bill for ${JANUARY} is exactly its receipts: 3 charges of $0.00011.`,
      ]),
    );
  });

  test("is saved by waybill pack, in a folder that waybill verify takes", async () => {
    const options = { cwd: scratchDir(), env: { WAYBILL_API_KEY: owner.key } };
    const saved = await runCli(["pack", "--month", JANUARY, "--url", gateway.url], options);
    expect(saved.stdout).toEqual([
      `saved pack-${JANUARY}: 3 charges of $0.00011 in 1 part`,
      `check it with: waybill verify pack-${JANUARY} --url ${gateway.url}`,
    ]);
    const checked = await runCli(["verify", `pack-${JANUARY}`, "--log-key", trust.logKey], options);
    expect([checked.code, checked.stdout.at(-1)]).toEqual([
      0,
      `Proved:     The bill for ${JANUARY} is exactly its receipts: 3 charges of $0.00011.`,
    ]);
  });

  test("says when it does not cover the statement", async () => {
    const gapOf = async (client, query) =>
      said(await verify(await fetchPack(client, query), january), "not_proved");
    expect(await gapOf(owner, days("01-31", "02-01"))).toContain(
      `fetch one of ${JANUARY}-01 to ${JANUARY}-31`,
    );
    expect(await gapOf(app, days("01-01", "01-31"))).toContain("only one key's calls");
    const stranger = await fetchPack(await gateway.account(), days("01-01", "01-31"));
    expect(await failure(verify(stranger))).toBe("");
    expect(await failure(verify(stranger, january))).toContain(`and the statement of account ${owner.id}`);
  });

  test("an inference key gets its own calls, and the manifest says so", async () => {
    const [{ data }] = await fetchPack(app, days("01-01", "01-31"));
    expect(data.receipts).toEqual([calls[0].receipt, calls[1].receipt]);
    expect(said(await verify([data]), "proved")).toContain(`2 charges of $0.00009 for key ${app.hash} alone`);
  });

  test("in a running month covers a statement fetched before it, and not one fetched after more calls", async () => {
    const before = await statementOf(owner, FEBRUARY);
    await owner.chat(cheap);
    const parts = await fetchPack(owner, days("02-01", "02-28"));
    await owner.chat(cheap);
    expect(said(await verify(parts, before), "proved")).toContain(
      "exactly its receipts: 1 charge of $0.00007.",
    );
    expect(said(await verify(parts, await statementOf(owner, FEBRUARY)), "not_proved")).toContain(
      "fetch it again",
    );
  });

  const flip = (text) => text.replace(/^./, (first) => (first === "0" ? "1" : "0"));
  const reissue = (part, claims) => {
    part.receipts[0] = resign(part.receipts[0], claims);
    delete part.evidence.anchors[calls[0].id];
  };
  const overcharge = (part) => {
    part.manifest.calls[0].amount_pico = "20000001";
    part.manifest.pack.charges.amount_pico = "110000001";
  };
  // "#n" stands for the id of calls[n].
  test.each([
    ["Receipt #2 is left out of part 1.", changed, (p) => p.receipts.pop()],
    [
      "Receipt #3 is in part 1, whose manifest does not list it.",
      changed,
      (p) => p.receipts.push(calls[3].receipt),
    ],
    ["Receipt #0 is in part 1 twice.", changed, (p) => (p.receipts[2] = p.receipts[0])],
    ["Receipt #0 is not the one that the manifest lists", changed, (p) => reissue(p, { complete: false })],
    [
      "Receipt 2 of part 1 is not signed",
      changed,
      (p) => (p.receipts[1] = p.receipts[1].replace(".ey", ".fy")),
    ],
    [
      "differs from what is signed, at manifest.calls.",
      changed,
      (p) => p.manifest.calls.pop() && p.receipts.pop(),
    ],
    ["malformed at receipts[0]", changed, (p) => (p.receipts[0] = 7)],
    [
      "The path of receipt #1 does not lead",
      changed,
      ({ evidence: { anchors } }) => (anchors[calls[1].id].hashes[0] = flip(anchors[calls[1].id].hashes[0])),
    ],
    [
      "is not that of the price list",
      changed,
      ({ evidence: { prices } }) => (prices[0].leaf = prices[0].leaf.replace("0.0", "0.1")),
    ],
    [
      "does not match the text that it is under",
      changed,
      ({ evidence }) => (evidence.checkpoint = evidence.checkpoint.replace(/\n(\d+)\n/, "\n1$1\n")),
    ],
    ["lists 2 calls, which does not fit the ledger's 3 charges", forged, (p) => p.manifest.calls.pop()],
    ["Call #0 is charged twice.", forged, (p) => (p.manifest.calls[2] = p.manifest.calls[0])],
    ["Call #0 is not of the pack's days or key.", forged, (p) => (p.manifest.pack.from = `${JANUARY}-31`)],
    ["The ledger has 3 charges of $0, but", forged, (p) => (p.manifest.pack.charges.amount_pico = "0")],
    ["Call #0 was charged $0.000020000001, but its receipt says $0.00002.", forged, overcharge],
    [
      "Receipt #0 is priced at $0.000020000001, but its counts at the logged prices come to $0.00002.",
      forged,
      (p) => {
        overcharge(p);
        reissue(p, { cost_pico: "20000001" });
        p.manifest.calls[0].receipt_sha256 = sha256Hex(p.receipts[0]);
      },
    ],
    [
      "The statement bills 3 charges of $0.00011, but the pack has 2 charges of $0.00009.",
      forged,
      (p) => {
        p.manifest.calls.pop();
        p.receipts.pop();
        p.manifest.pack.charges = tally(2, 90e6);
      },
    ],
    [
      "-30 the statement bills 2 charges of $0.00009, but the pack has 1 charge of $0.00007.",
      forged,
      (p) => (p.manifest.calls[0].at = p.manifest.calls[2].at),
    ],
  ])("fails with: %s", async (reason, alter, change) => {
    expect(await failure(verify([alter(pack, change)], january))).toContain(
      reason.replace(/#(\d)/, (_, index) => calls[index].id),
    );
  });

  test("of 2,003 calls comes in two parts, which later calls and log entries do not change", async () => {
    const [account, query] = [await gateway.account(), days("02-01", "02-28")];
    await copyCall(gateway, account, await account.chat(cheap), 2002);
    const statement = await statementOf(account, FEBRUARY);
    const parts = await fetchPack(account, query, () => account.chat(dear).then(() => run("anchor")));
    const [first, last] = parts.map(({ data }) => data);
    expect(parts.map(({ data }) => data.receipts.length)).toEqual([2000, 3]);

    const verdict = await verify([last, first], statement);
    expect(said(verdict, "proved")).toContain("is exactly its receipts: 2003 charges of $0.04006.");
    expect(verdict.steps.length).toBeLessThan(15);
    expect(await failure(verify([last]))).toBe("Part 1 of 2 is missing.");
    expect(await failure(verify([last, last]))).toBe("Part 2 is given twice.");
    expect(await failure(verify([last, pack]))).toMatch(/^Part 1 of pack \w+ does not belong with part 2 of/);
    const { evidence } = await statementOf(account, FEBRUARY);
    expect(await failure(verify([last, { ...first, evidence }]))).toContain("rest on different checkpoints");

    const cursor = parts[0].next_cursor;
    for (const [client, search] of [
      [account, `${query}&cursor=${cursor.slice(0, 40)}${flip(cursor.slice(40))}`],
      [account, `${days("02-01")}&cursor=${cursor}`],
      [owner, `${query}&cursor=${cursor}`],
      [await account.newKey(), `${query}&cursor=${cursor}`],
    ])
      expect((await client.request("GET", `/api/v1/proof-pack?${search}`)).error.message).toMatch(
        /^cursor: is not/,
      );
  });
});

test("the lane report groups by the lane that each receipt states", async () => {
  const account = await gateway.account();
  const key = await account.newKey();
  await copyCall(gateway, account, await account.chat(cheap), 2, { lane: "attested" });
  await key.chat(dear);
  const path = `/api/v1/lane-report?${days("02-01")}`;
  expect(await account.data("GET", path)).toMatchObject({
    key_hash: null,
    charges: tally(4, 130e6),
    by_lane: [
      { lane: "attested", ...tally(2, 40e6) },
      { lane: "public", ...tally(2, 90e6) },
    ],
    by_model: [
      { lane: "attested", provider: "one", model: cheap, ...tally(2, 40e6) },
      { lane: "public", provider: "one", model: cheap, ...tally(1, 20e6) },
      { lane: "public", provider: "two", model: dear, ...tally(1, 70e6) },
    ],
  });
  expect(await key.data("GET", path)).toMatchObject({ key_hash: key.hash, charges: tally(1, 70e6) });
});

test.each([
  [`statements/${YEAR}-13`, "month: must be a UTC month as YYYY-MM"],
  [`statements/${YEAR}-03`, `month: that has not begun. Today is ${FEBRUARY}-01`],
  [`proof-pack?${days("01-01", "02-01")}`, "to: that is 32 days"],
  [`proof-pack?${days("01-02", "01-01")}`, "to: is before from"],
  [`lane-report?${days("02-01", "02-30")}`, "to: must be a UTC day as YYYY-MM-DD"],
  ["lane-report", "from: must be a UTC day"],
])("%s is refused with its cause", async (path, cause) => {
  const { status, error } = await owner.request("GET", `/api/v1/${path}`);
  expect([status, error.message]).toEqual([400, expect.stringContaining(cause)]);
});

test("once retention has deleted receipts the statement stands, and a new pack names their charges", async () => {
  const cutoff = Date.parse(`${JANUARY}-31`) + 90 * 86_400_000;
  await skipTo(new Date(cutoff).toISOString().slice(5, 19));
  await run("retention");
  const now = await statementOf(owner, JANUARY);
  expect(now.statement).toEqual({
    ...january.statement,
    as_of: expect.any(String),
    by_model: [
      { name: cheap, ...tally(1, 20e6) },
      { name: null, ...tally(2, 90e6) },
    ],
  });
  expect(await failure(verify(await fetchPack(owner, days("01-01", "01-31")), now))).toContain(
    `There is no receipt for 2 charges of $0.00009: ${calls[0].id}, ${calls[1].id}.`,
  );
  expect(said(await verify([pack], now), "proved")).toContain("is exactly its receipts");
  expect((await owner.data("GET", `/api/v1/lane-report?${days("01-01", "01-31")}`)).by_lane).toEqual([
    { lane: "public", ...tally(1, 20e6) },
    { lane: null, ...tally(2, 90e6) },
  ]);
});
