import { describe, expect, onTestFinished, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { AuditPage } from "../../core/audit/chain.ts";
import { checkChain } from "../../core/audit/check.ts";
import { auditEventOf } from "../../core/audit/journal-events.ts";
import { HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { connect } from "../../db/client.ts";
import { appendAudit } from "../../db/queries/audit.ts";
import { A_CENT } from "../support/agents.ts";
import { runCli } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { startGateway, useGateway } from "../support/gateway.ts";
import { ADDRESSES, CALLER_HEADERS, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { addMember, addTeam, invite, personAt, siteOf } from "../support/passkey.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });

const FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

async function openTeam(more) {
  const account = await gateway.account();
  const team = await addTeam(account, more);
  return {
    account,
    team,
    path: `/api/v1/teams/${team.id}`,
    add: (role) => addMember(gateway, account, team, role),
  };
}

const refusal = ({ status, error }) => `${status} ${error?.type}`;

describe("a team's budget", () => {
  test("caps what its keys and members are charged together, and no one else", async () => {
    const { model } = await gateway.offer({ spec: A_CENT });
    const { account, team, path, add } = await openTeam({ budget_usd: "0.025" });
    const [agent, dev] = [await account.newKey({ team_id: team.id }), await add("dev")];
    expect([(await agent.chat(model)).status, (await dev.chat(model)).status]).toEqual([200, 200]);
    const third = await agent.chat(model);
    expect(refusal(third)).toBe("402 team_budget_exceeded");
    expect(third.error.message).toContain("the team's monthly budget of $0.025 has $0.005 left");
    expect((await account.chat(model)).status).toBe(200);

    // Deleting the key that spent it gives nothing back.
    await account.data("DELETE", `/api/v1/keys/${agent.hash}`);
    expect(await dev.data("GET", path)).toMatchObject({ spent_usd: 0.02, remaining_usd: 0.005 });
    expect(await dev.data("GET", "/api/v1/activity?limit=10")).toHaveLength(2);
    expect((await dev.data("GET", "/api/v1/insights")).total.cost_pico).toBe("20000000000");
    await account.data("PATCH", path, { budget_usd: 0.03 });
    expect((await dev.chat(model)).status).toBe(200);
  });

  test("can be lowered by its owner, and raised only by the account", async () => {
    const { path, add } = await openTeam({ budget_usd: 10 });
    const [owner, admin] = [await add("owner"), await add("admin")];
    for (const edit of [{ budget_usd: 11 }, { budget_usd: null }, { budget_reset: "daily" }])
      expect(refusal(await owner.request("PATCH", path, edit))).toBe("403 grant_exceeded");
    expect(refusal(await admin.request("PATCH", path, { budget_usd: 1 }))).toBe("403 grant_exceeded");
    expect(await owner.data("PATCH", path, { budget_usd: 9, name: "lean" })).toMatchObject({
      budget_usd: 9,
      name: "lean",
    });
  });
});

describe("nobody grants more than they have", () => {
  const make = (client, fields) => client.request("POST", "/api/v1/keys", { name: "x", ...fields });

  test("in role, or outside their team", async () => {
    const { account, team, path, add } = await openTeam();
    const [owner, admin, dev] = [await add("owner"), await add("admin"), await add("dev")];
    const ownersKey = await account.newKey({ team_id: team.id, role: "owner" });
    const devsKey = await dev.newKey({ role: "dev" });
    const tries = [
      make(admin, { role: "owner" }),
      make(dev, { role: "admin" }),
      make(owner, { team_id: (await addTeam(account)).id }),
      dev.request("PATCH", `/api/v1/keys/${devsKey.hash}`, { role: "admin" }),
      admin.request("POST", `/api/v1/keys/${ownersKey.hash}/rotate`, { grace: "1h" }),
      admin.request("DELETE", `/api/v1/keys/${ownersKey.hash}`),
      admin.request("POST", `${path}/invites`, { name: "x", role: "owner" }),
      admin.request("PATCH", `${path}/members/${admin.id}`, { role: "owner" }),
      admin.request("PATCH", `${path}/members/${owner.id}`, { role: "viewer" }),
      admin.request("DELETE", `${path}/members/${owner.id}`),
      admin.request("DELETE", `/api/v1/sign-ins/${owner.hash}`),
    ];
    expect((await Promise.all(tries)).map(refusal)).toEqual(tries.map(() => "403 grant_exceeded"));
    expect((await make(owner, { team_id: null, scope: "account" })).json.data).toMatchObject({
      team_id: team.id,
      role: "agent",
      is_management_key: false,
    });
    expect(refusal(await make(devsKey))).toBe("403 insufficient_scope");
    expect((await make(account, { role: "dev" })).error.param).toBe("role");
  });

  test("in money, models, addresses or time", async () => {
    const { account, team, path } = await openTeam();
    const admin = (more) => account.newKey({ team_id: team.id, role: "admin", ...more });
    const cases = [
      [{ limit: 5 }, { limit: 1 }, null],
      [{ rpm: 5 }, { rpm: 1 }, null],
      [{ allowed_models: ["a/*"] }, { allowed_models: ["a/x", "b/x"] }, { allowed_models: ["a/x"] }],
      [{ allowed_ips: ["127.0.0.1"] }, { allowed_ips: ["127.0.0.0/8"] }, { allowed_ips: ["127.0.0.1"] }],
      [
        { expires_at: "2090-01-01T00:00:00Z" },
        { expires_at: "2091-01-01T00:00:00Z" },
        { expires_at: "2089-01-01T00:00:00Z" },
      ],
    ];
    for (const [held, wider, within] of cases) {
      const key = await admin(held);
      const lifted = Object.fromEntries(Object.keys(held).map((name) => [name, null]));
      const tries = [
        make(key, {}),
        make(key, wider),
        key.request("PATCH", `/api/v1/keys/${key.hash}`, lifted),
        key.request("POST", `${path}/invites`, { name: "x", role: "dev" }),
      ];
      expect((await Promise.all(tries)).map(refusal)).toEqual(tries.map(() => "403 grant_exceeded"));
      if (within) expect((await make(key, within)).status).toBe(201);
      expect((await key.request("PATCH", `/api/v1/keys/${key.hash}`, { disabled: true })).status).toBe(200);
    }
  });

  test("nor keeps it through a key or an invite, once they have lost it", async () => {
    const { account, team, path, add } = await openTeam();
    const admin = await add("admin");
    const [deputy, agent] = [await admin.newKey({ role: "admin" }), await admin.newKey()];
    const [grandchild, { code }] = [
      await deputy.newKey({ role: "admin" }),
      await invite(admin, team, "admin"),
    ];
    const isLive = async (...keys) =>
      Promise.all(keys.map(async (key) => (await key.send("GET", "/api/v1/key")).ok));

    await account.data("PATCH", `${path}/members/${admin.id}`, { role: "dev" });
    expect((await admin.data("GET", "/api/v1/key")).role).toBe("dev");
    expect(await isLive(deputy, grandchild, agent)).toEqual([false, false, true]);
    expect(refusal(await personAt(gateway).post("join/options", { code }))).toBe("401 invalid_invite");
    expect(refusal(await admin.request("PATCH", `/api/v1/keys/${deputy.hash}`, { disabled: false }))).toBe(
      "403 grant_exceeded",
    );

    const kept = await admin.newKey();
    const { json } = await account.request("POST", `/api/v1/keys/${kept.hash}/rotate`, { grace: "1h" });
    await account.data("DELETE", `${path}/members/${admin.id}`);
    expect(await isLive(admin, agent, kept, clientOf(gateway.url, json.key))).toEqual([
      false,
      false,
      false,
      true,
    ]);
    expect(refusal(await admin.person.signIn())).toBe("401 invalid_passkey");
  });

  test("nor through a key of theirs that another has rotated, in its grace", async () => {
    const { account, path, add } = await openTeam();
    const admin = await add("admin");
    const [deputy, switched, promoted] = [
      await admin.newKey({ role: "admin" }),
      await admin.newKey(),
      await admin.newKey(),
    ];
    const edit = (by, { hash }, body) => by.request("PATCH", `/api/v1/keys/${hash}`, body);
    const rotate = ({ hash }) => account.data("POST", `/api/v1/keys/${hash}/rotate`, { grace: "7d" });
    const statusOf = async (key) => (await key.send("GET", "/api/v1/key")).status;
    await Promise.all([deputy, switched].map(rotate));
    await edit(admin, await rotate(promoted), { role: "admin" });
    const heir = await deputy.newKey({ role: "admin", expires_at: isoTime(Date.now() + HOUR_MS) });
    for (const disabled of [true, false]) await edit(admin, switched, { disabled });

    await account.data("PATCH", `${path}/members/${admin.id}`, { role: "dev" });
    expect(await Promise.all([heir, promoted, switched].map(statusOf))).toEqual([401, 401, 200]);
    // It draws on a successor that is not theirs.
    expect(refusal(await edit(admin, switched, { disabled: true }))).toBe("403 grant_exceeded");
    await account.data("DELETE", `${path}/members/${admin.id}`);
    expect(await statusOf(switched)).toBe(401);
  });
});

describe("an invite", () => {
  test("lets in one of ten who race for it", async () => {
    const { account, team, path } = await openTeam();
    const { code, url } = await invite(account, team, "viewer");
    expect(url).toBe(`${siteOf(gateway)}/console#invite=${code}`);
    const people = Array.from({ length: 10 }, () => personAt(gateway));
    const credentials = await Promise.all(people.map((person) => person.create(code)));
    const replies = await Promise.all(
      people.map((person, index) => person.post("join", { code, credential: credentials[index] })),
    );
    expect(replies.map(refusal).sort()).toEqual(["201 undefined", ...Array(9).fill("401 invalid_invite")]);
    expect(await account.data("GET", `${path}/members`)).toMatchObject([{ name: "Guest", role: "viewer" }]);
    expect(await account.data("GET", `${path}/invites`)).toEqual([]);
    const loser = people[replies.findIndex(({ status }) => status === 401)];
    expect(refusal(await loser.signIn())).toBe("401 invalid_passkey");
  });

  test("that is forged, withdrawn, or of a deleted team lets in nobody", async () => {
    const { account, team, path, add } = await openTeam();
    const [first, second, member] = [
      await invite(account, team, "dev"),
      await invite(account, team, "dev"),
      await add("owner"),
    ];
    const look = async (code) => refusal(await personAt(gateway).post("join/options", { code }));
    expect(await look(` ${first.code}\n`)).toBe("200 undefined");
    expect(await look(first.code.replace(/.$/, (last) => (last === "0" ? "1" : "0")))).toBe(
      "401 invalid_invite",
    );
    await account.data("DELETE", `${path}/invites/${first.id}`);
    expect([await look(first.code), await look(second.code)]).toEqual([
      "401 invalid_invite",
      "200 undefined",
    ]);
    await account.data("DELETE", path);
    expect(await look(second.code)).toBe("401 invalid_invite");
    expect([
      refusal(await member.request("GET", "/api/v1/key")),
      refusal(await member.person.signIn()),
    ]).toEqual(["401 invalid_api_key", "401 invalid_passkey"]);
  });
});

describe("a passkey", () => {
  test("is refused from another origin, unverified, replayed, copied, or with another's signature", async () => {
    const { add } = await openTeam();
    const [{ person }, other] = [await add("dev"), await add("owner")];
    const credential = await person.assertion();
    expect((await person.post("sign-in", { credential })).status).toBe(201);
    const [mine, theirs] = [await person.assertion({ count: 99 }), await other.person.assertion()];
    const asOwner = { ...theirs, response: { ...mine.response, userHandle: theirs.response.userHandle } };
    const replies = [
      await person.post("sign-in", { credential }),
      await person.signIn({ origin: "http://evil.localhost" }),
      await person.signIn({ isUnverified: true }),
      await person.signIn({ count: 2 }),
      await person.post("sign-in", { credential: asOwner }),
    ];
    expect(replies.map(refusal)).toEqual(replies.map(() => "401 invalid_passkey"));
    expect((await person.signIn()).status).toBe(201);
  });

  test("that never counts, as a synced one does, signs in again and is still not replayed", async () => {
    const { account, team } = await openTeam();
    const person = personAt(gateway);
    await person.join((await invite(account, team, "dev")).code, { count: 0 });
    const credential = await person.assertion({ count: 0 });
    const replies = await Promise.all([1, 2, 3].map(() => person.post("sign-in", { credential })));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 401, 401]);
    expect((await person.signIn({ count: 0 })).status).toBe(201);
  });

  test("with certificates, or on an IP address, is refused by name, and the invite is not lost", async () => {
    const { account, team } = await openTeam();
    const [{ code }, person] = [await invite(account, team, "dev"), personAt(gateway)];
    const attestation = { fmt: "packed", attStmt: { alg: -7, sig: Buffer.of(1), x5c: [Buffer.of(1)] } };
    expect((await person.join(code, { attestation })).error.message).toContain("certificates");
    const onAddress = await gateway.anonymous.request("POST", "/api/v1/passkeys/join/options", { code });
    expect(onAddress.error.message).toContain(siteOf(gateway));
    expect((await person.join(code)).status).toBe(201);
  });
});

test("browsers are listed by family, and one that is signed out stops at once", async () => {
  const { account, team, add } = await openTeam();
  const person = personAt(gateway, { headers: { "user-agent": FIREFOX } });
  const first = clientOf(
    gateway.url,
    (await person.join((await invite(account, team, "viewer", "Auditor")).code)).json.key,
  );
  const { key, data } = (await person.signIn()).json;
  await add("dev");
  const shown = { name: "Auditor", browser: "Firefox on Linux" };
  expect(await first.data("GET", "/api/v1/sign-ins")).toMatchObject([shown, shown]);
  expect(await account.data("GET", "/api/v1/sign-ins")).toHaveLength(3);
  expect(await account.data("GET", "/api/v1/keys")).toHaveLength(1);
  await first.data("DELETE", `/api/v1/sign-ins/${data.id}`);
  expect((await clientOf(gateway.url, key).send("GET", "/api/v1/key")).status).toBe(401);

  for (let more = 0; more < 10; more++) await person.signIn();
  expect((await first.send("GET", "/api/v1/key")).status).toBe(401);
  expect(await account.data("GET", "/api/v1/sign-ins")).toHaveLength(11);
});

test("a team's audit chain verifies, names its members, and has nothing of another team", async () => {
  const { account, team, path, add } = await openTeam();
  await account.newKey({ team_id: (await addTeam(account)).id });
  const admin = await add("admin");
  await admin.data("POST", `/api/v1/keys/${(await admin.newKey()).hash}/rotate`, { grace: "1h" });
  const { json } = await admin.request("GET", `${path}/audit`);
  expect(checkChain([AuditPage.parse(json)])).toMatchObject({ count: 6 });
  expect(json.chain).toBe(team.id);
  expect(json.data.map(({ action, actor }) => [action, actor === admin.id])).toEqual([
    ["team.created", false],
    ["invite.created", false],
    ["member.joined", true],
    ["member.signed_in", true],
    ["key.created", true],
    ["key.rotated", true],
  ]);
  await gateway.admin.data("POST", "/admin/jobs/tlog/run");
  const { stdout } = await runCli(["verify", "audit", "--team", team.id, "--url", gateway.url], {
    env: { ...process.env, WAYBILL_API_KEY: admin.key },
  });
  expect(stdout[0]).toContain(`The chain of "${team.id}" is sound: 6 entries`);
  expect(await account.data("GET", "/api/v1/audit")).toHaveLength(3 + 2 + 6);
});

test("one shipment can carry the chains of more teams than a select list has room for", async () => {
  const account = await gateway.account();
  await gateway.expectReconciled();
  // As a test suite that makes and deletes a team for each run would leave it, after an outage.
  const entries = Array.from({ length: 1700 }, (_, index) => {
    const team = { id: `team_${index}`, name: "ci", budgetPico: null, budgetReset: null, createdAt: 1 };
    return { seq: 100 + index, at: Date.now(), change: { type: "team_deleted", team, actor: "operator" } };
  });
  const bridge = await startNeonBridge(gateway.db);
  onTestFinished(bridge.close);
  const db = connect(bridge.connectionString, `${bridge.url}/sql`);
  await appendAudit(db, account.id, entries.map(auditEventOf));
  expect(
    await gateway.db.sql(
      "select count(*)::int from audit where action = 'team.deleted' and subject ~ '^team_.{1,4}$'",
    ),
  ).toEqual([{ count: "3400" }]);
});

test("an account that is rebuilt from Postgres has its teams, passkeys, invites, rotations and budgets", async () => {
  const { model } = await gateway.offer({ spec: A_CENT });
  const { account, team, path, add } = await openTeam({ budget_usd: 0.05 });
  await account.data("PUT", "/api/v1/projects/site/budget", { budget_usd: 0.04 });
  const topup = { below_usd: 0.015, add_usd: 0.01, max_per_week_usd: 0.01 };
  const old = await account.newKey({
    team_id: team.id,
    project: "site",
    limit: 0.02,
    topup,
    allowed_ips: ["127.0.0.0/8"],
  });
  await old.chat(model);
  const { json } = await account.request("POST", `/api/v1/keys/${old.hash}/rotate`, { grace: "7d" });
  await clientOf(gateway.url, json.key).chat(model, {}, { headers: { "x-waybill-project": "other" } });
  const [member, open] = [await add("dev"), await invite(account, team, "dev")];
  const views = [
    "/api/v1/keys",
    "/api/v1/projects",
    "/api/v1/sign-ins",
    path,
    `${path}/members`,
    `${path}/invites`,
  ];
  const look = (client) => Promise.all(views.map((view) => client.data("GET", view)));
  const before = await look(account);
  await gateway.expectReconciled();

  const rebuilt = await startGateway({ database: gateway.db, secretsFrom: gateway });
  try {
    expect(await look(clientOf(rebuilt.url, account.key))).toEqual(before);
    expect(before[0][1]).toMatchObject({ usage: 0.02, limit: 0.03, topup: { added_this_week_usd: 0.01 } });
    expect((await personAt(rebuilt).post("join/options", { code: open.code })).status).toBe(200);
    expect((await clientOf(rebuilt.url, member.key).data("GET", "/api/v1/key")).role).toBe("dev");
  } finally {
    await rebuilt.stop();
  }
});

test("no address, user agent, invite or key of a member is kept", async () => {
  const { account, team } = await openTeam();
  const person = personAt(gateway, { headers: CALLER_HEADERS });
  const { code } = await invite(account, team, "dev");
  const keys = [(await person.join(code)).json.key, (await person.signIn()).json.key];
  await person.post("join/options", { code: marker("code") });
  await gateway.expectReconciled();
  const kept = await everythingKept(gateway);
  expect(placesWith(kept, [STEM, ...ADDRESSES, code.slice(-48), ...keys])).toEqual([]);
  expect(placesWith(kept, [team.id])).toContain("postgres: public.team_members");
});

// Last, since it moves the clock.
test("a challenge lasts five minutes, a sign-in twelve hours and an invite three days", async () => {
  const { account, team, add } = await openTeam();
  const [member, { code }, { skip }] = [
    await add("dev"),
    await invite(account, team, "dev"),
    probeOf(gateway),
  ];
  const credential = await member.person.assertion();
  await skip(5 * MINUTE_MS);
  expect((await member.person.post("sign-in", { credential })).error.message).toContain("five minutes");
  await skip(11 * HOUR_MS);
  expect((await member.send("GET", "/api/v1/key")).status).toBe(200);
  await skip(HOUR_MS);
  expect((await member.send("GET", "/api/v1/key")).status).toBe(401);
  expect((await member.person.post("join/options", { code })).status).toBe(200);
  await skip(60 * HOUR_MS);
  expect((await member.person.post("join/options", { code })).status).toBe(401);
});
