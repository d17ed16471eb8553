// One table of who may use what, run against every route. A route that is not in it fails.
import { beforeAll, describe, expect, test } from "vitest";
import { E2EE_PATH } from "../../core/e2ee/protocol.ts";
import { ROUTES } from "../../functions/routes.ts";
import { chatLines, outcomeOf, submitFile } from "../support/batches.ts";
import { CONTENT_ROUTES } from "../support/callers/index.ts";
import { clientOf } from "../support/client.ts";
import { encryptedCall, offerEnclave, SIMULATING } from "../support/enclave.ts";
import { useGateway } from "../support/gateway.ts";
import { addSchedule } from "../support/kept.ts";
import { directOhttp } from "../support/ohttp.ts";
import { buyTokens, issuerOf, orderOf, TOKEN_PICO, tokenHeaders } from "../support/tokens.ts";

const gateway = useGateway({ variables: SIMULATING });

const ANYONE = "anyone";
const OPERATOR = ["operator"];
const CALLERS = ["account", "inference"];
const READERS = ["account", "read"];
const ANY_KEY = ["account", "inference", "read"];
const MANAGERS = ["account"];

/** Any key but a relay's is refused, since it would name the caller. */
const NO_KEY = ["nobody"];

const ALLOWED = {
  "post /v1/chat/completions": CALLERS,
  "post /api/v1/chat/completions": CALLERS,
  "post /v1/messages": CALLERS,
  "post /v1/messages/count_tokens": CALLERS,
  "post /v1/completions": CALLERS,
  "post /api/v1/completions": CALLERS,
  "post /v1/responses": CALLERS,
  "post /api/v1/responses": CALLERS,
  "post /v1/embeddings": CALLERS,
  "post /api/v1/embeddings": CALLERS,
  "post /v1/rerank": CALLERS,
  "post /v2/rerank": CALLERS,
  "post /api/v1/rerank": CALLERS,
  "post /api/chat": CALLERS,
  "post /api/generate": CALLERS,
  "post /api/embed": CALLERS,
  "post /api/embeddings": CALLERS,
  "post /v1/files": CALLERS,
  "get /v1/files": CALLERS,
  "get /v1/files/{id}": CALLERS,
  "get /v1/files/{id}/content": CALLERS,
  "delete /v1/files/{id}": CALLERS,
  "post /v1/batches": CALLERS,
  "post /api/v1/batches": CALLERS,
  "post /v1/batches/{id}/cancel": CALLERS,
  "post /api/v1/batches/{id}/cancel": CALLERS,
  "get /api/v1/batches/{id}/results": CALLERS,
  "get /v1/batches": ANY_KEY,
  "get /api/v1/batches": ANY_KEY,
  "get /v1/batches/{id}": ANY_KEY,
  "get /api/v1/batches/{id}": ANY_KEY,
  "post /api/v1/schedules": MANAGERS,
  "get /api/v1/schedules": MANAGERS,
  "get /api/v1/schedules/{id}": MANAGERS,
  "patch /api/v1/schedules/{id}": MANAGERS,
  "delete /api/v1/schedules/{id}": MANAGERS,
  "get /api/v1/schedules/{id}/runs": MANAGERS,
  "post /api/v1/schedules/{id}/run": MANAGERS,
  "get /api/v1/generation": ANY_KEY,
  "get /api/v1/activity": ANY_KEY,
  "get /api/v1/activity/{id}": ANY_KEY,
  "get /api/v1/insights": ANY_KEY,
  "get /api/v1/ledger": READERS,
  "get /api/v1/receipts/{id}": ANY_KEY,
  "get /api/v1/receipts/{id}/cose": ANY_KEY,
  "get /api/v1/proof-pack": ANY_KEY,
  "get /api/v1/lane-report": ANY_KEY,
  "get /api/v1/statements/{month}": READERS,
  "get /api/v1/business-details": READERS,
  "put /api/v1/business-details": MANAGERS,
  "get /api/v1/receipts/{id}/proof": ANYONE,
  "post /api/v1/receipts/verify": ANYONE,
  "post /api/v1/e2ee/chat/completions": CALLERS,
  "post /api/v1/tokens": CALLERS,
  "post /api/v1/tokens/request": CALLERS,
  "post /api/v1/tokens/exchange": ANYONE,
  "post /api/v1/tokens/status": ANYONE,
  "get /.well-known/private-token-issuer-directory": ANYONE,
  "get /admin/tokens": OPERATOR,
  "get /.well-known/ohttp-gateway": NO_KEY,
  "post /.well-known/ohttp-gateway": NO_KEY,
  "get /admin/relays": OPERATOR,
  "post /admin/relays": OPERATOR,
  "delete /admin/relays/{id}": OPERATOR,
  "get /api/v1/attestation": ANYONE,
  "get /api/v1/attestation/providers/{id}": ANYONE,
  "get /api/v1/attestation/providers/{id}/history": ANYONE,
  "get /api/v1/attestation/evidence/{sha256}": ANYONE,
  "get /api/v1/lanes/counts": ANYONE,
  "get /tlog/checkpoint": ANYONE,
  "get /tlog/key": ANYONE,
  "get /tlog/tile/{tile}": ANYONE,
  "get /tlog/lookup/{hash}": ANYONE,
  "get /tlog/inclusion/{index}": ANYONE,
  "get /tlog/consistency/{from}": ANYONE,
  "get /tlog/cosigned": ANYONE,
  "get /tlog/rekor": ANYONE,
  "post /tlog/cosignatures": ANYONE,
  "get /api/v1/key": ANY_KEY,
  "get /api/v1/credits": READERS,
  "get /api/v1/audit": READERS,
  "get /api/v1/keys": READERS,
  "get /api/v1/keys/{hash}": READERS,
  "post /api/v1/keys": MANAGERS,
  "patch /api/v1/keys/{hash}": MANAGERS,
  "delete /api/v1/keys/{hash}": MANAGERS,
  "get /api/v1/byok": MANAGERS,
  "post /api/v1/byok": MANAGERS,
  "get /api/v1/byok/{id}": MANAGERS,
  "patch /api/v1/byok/{id}": MANAGERS,
  "delete /api/v1/byok/{id}": MANAGERS,
  "put /admin/providers/{id}": OPERATOR,
  "get /admin/health": OPERATOR,
  "get /admin/providers": OPERATOR,
  "delete /admin/providers/{id}": OPERATOR,
  "get /admin/settings": OPERATOR,
  "put /admin/settings": OPERATOR,
  "post /admin/accounts": OPERATOR,
  "get /admin/accounts": OPERATOR,
  "get /admin/accounts/{id}": OPERATOR,
  "post /admin/accounts/{id}/credits": OPERATOR,
  "post /admin/accounts/{id}/adjustments": OPERATOR,
  "post /admin/accounts/{id}/keys": OPERATOR,
  "get /admin/reconcile": OPERATOR,
  "get /admin/jobs": OPERATOR,
  "post /admin/jobs/{name}/run": OPERATOR,
  "get /admin/retention": OPERATOR,
  "get /admin/audit": OPERATOR,
  "get /admin/presets": OPERATOR,
  "post /admin/providers/{id}/sync": OPERATOR,
  "post /admin/providers/{id}/prices": OPERATOR,
  "delete /admin/providers/{id}/prices": OPERATOR,
  "post /admin/providers/{id}/promote": OPERATOR,
  "post /admin/providers/{id}/demote": OPERATOR,
  "get /v1/models": ANYONE,
  "get /api/v1/models": ANYONE,
  "get /api/v1/models/count": ANYONE,
  "get /api/v1/model/{model}": ANYONE,
  "get /api/v1/embeddings/models": ANYONE,
  "get /v1/models/{model}": ANYONE,
  "get /v1/models/{model}/endpoints": ANYONE,
  "get /api/v1/models/{model}/endpoints": ANYONE,
  "get /.well-known/jwks.json": ANYONE,
  "get /api/tags": ANYONE,
  "post /api/show": ANYONE,
  "get /api/ps": ANYONE,
  "get /api/version": ANYONE,
  "get /health": ANYONE,
  "get /ready": ANYONE,
  "get /openapi.json": ANYONE,
  "get /keep": ANYONE,
  "get /keep/inventory.json": ANYONE,
};

const world = {};

beforeAll(async () => {
  const account = await gateway.account();
  const [disabled, deleted] = [
    await account.newKey({ scope: "account", disabled: true }),
    await account.newKey({ scope: "account" }),
  ];
  await account.data("DELETE", `/api/v1/keys/${deleted.hash}`);
  const other = await gateway.account();
  ({ model: world.model, id: world.provider } = await gateway.offer());
  // A call's key is checked with its hold, so these routes need a request that gets that far.
  const { body } = orderOf(await issuerOf(gateway), [TOKEN_PICO]);
  world.requests = {
    [E2EE_PATH]: encryptedCall({ ...(await offerEnclave(gateway)), model: "none" }, "Hello"),
    "/api/v1/tokens": { body },
    "/api/v1/tokens/request": {
      body: Buffer.from(body.requests[0], "base64url"),
      headers: { "content-type": "application/private-token-request" },
    },
  };
  world.holders = {
    operator: gateway.admin,
    account,
    inference: await account.newKey({ scope: "inference" }),
    read: await account.newKey({ scope: "read" }),
    nobody: gateway.anonymous,
    disabled,
    deleted,
    expired: await account.newKey({ scope: "account", expires_at: "2020-01-01T00:00:00+02:00" }),
    "forged MAC": clientOf(gateway.url, account.key.slice(0, -1) + (account.key.endsWith("0") ? "1" : "0")),
    "another account's id": clientOf(
      gateway.url,
      account.key.replace(account.id.slice(5), other.id.slice(5)),
    ),
  };
});

test("the table has every route, and no other", () => {
  expect(ROUTES.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(Object.keys(ALLOWED).sort());
});

test.each(Object.entries(ALLOWED))("%s lets in only %s", async (name, allowed) => {
  const [method, path] = name.split(" ");
  const call = CONTENT_ROUTES.find((route) => route.path === path)?.body(world.model);
  const { body = call ?? { model: world.model }, headers } = world.requests[path] ?? {};
  const sent = ["get", "delete"].includes(method) ? undefined : body;
  const letIn = [];
  for (const [holder, client] of Object.entries(world.holders)) {
    const { status } = await client.request(method.toUpperCase(), path.replace(/\{\w+\}/, "x"), sent, {
      headers,
    });
    expect(status).toBeLessThan(500);
    if (status !== 401 && status !== 403) letIn.push(holder);
  }
  expect(letIn).toEqual(allowed === ANYONE ? Object.keys(world.holders) : allowed);
});

test("blind tokens open only the routes that call a model, and Oblivious HTTP none of the operator's", async () => {
  const [[token], oblivious] = [await buyTokens(world.holders.account), directOhttp(gateway)];
  for (const [name, allowed] of Object.entries(ALLOWED).filter(
    ([, allowed]) => allowed !== ANYONE && allowed !== NO_KEY,
  )) {
    const [method, path] = [name.split(" ")[0].toUpperCase(), name.split(" ")[1].replace(/\{\w+\}/, "x")];
    const body = ["GET", "DELETE"].includes(method) ? undefined : {};
    const { status } = await gateway.anonymous.request(method, path, body, {
      headers: tokenHeaders([token]),
    });
    const callsModel = path === E2EE_PATH || CONTENT_ROUTES.some((route) => route.path === path);
    expect([name, status]).toEqual([name, callsModel ? 400 : 401]);
    if (allowed !== OPERATOR) continue;
    const inner = await oblivious(gateway.url + path, {
      method,
      headers: { authorization: `Bearer ${gateway.admin.key}` },
    });
    expect([name, inner.status]).toEqual([name, 404]);
  }
});

describe("another's resources", () => {
  test("are not found by another account", async () => {
    const [owner, stranger] = [await gateway.account(), await gateway.account()];
    const key = await owner.newKey();
    const { id } = await key.chat(world.model);
    const own = await owner.data("POST", "/api/v1/byok", { provider: world.provider, key: "own-key-0123" });
    const batch = await outcomeOf(owner, submitFile(owner, chatLines(world.model, 1)));
    const schedule = await addSchedule(owner, world.model);
    for (const [method, path, body, ownersStatus = 200] of [
      ["GET", `/v1/batches/${batch.id}`],
      ["GET", `/api/v1/batches/${batch.id}`],
      ["GET", `/api/v1/batches/${batch.id}/results`],
      ["POST", `/v1/batches/${batch.id}/cancel`, undefined, 409],
      ["POST", `/api/v1/batches/${batch.id}/cancel`, undefined, 409],
      ["GET", `/v1/files/${batch.output_file_id}`],
      ["GET", `/v1/files/${batch.output_file_id}/content`],
      ["DELETE", `/v1/files/${batch.output_file_id}`],
      ["GET", `/api/v1/schedules/${schedule.id}`],
      ["PATCH", `/api/v1/schedules/${schedule.id}`, { name: "mine" }],
      ["POST", `/api/v1/schedules/${schedule.id}/run`],
      ["GET", `/api/v1/schedules/${schedule.id}/runs`],
      ["DELETE", `/api/v1/schedules/${schedule.id}`],
      ["GET", `/api/v1/byok/${own.id}`],
      ["PATCH", `/api/v1/byok/${own.id}`, { name: "mine" }],
      ["DELETE", `/api/v1/byok/${own.id}`],
      ["GET", `/api/v1/generation?id=${id}`],
      ["GET", `/api/v1/activity/${id}`],
      ["GET", `/api/v1/receipts/${id}`],
      ["GET", `/api/v1/receipts/${id}/cose`],
      ["GET", `/api/v1/keys/${key.hash}`],
      ["PATCH", `/api/v1/keys/${key.hash}`, { name: "mine" }],
      ["DELETE", `/api/v1/keys/${key.hash}`],
    ]) {
      expect([
        path,
        (await stranger.send(method, path, body)).status,
        (await owner.send(method, path, body)).status,
      ]).toEqual([path, 404, ownersStatus]);
    }
  });

  test("are hidden from another inference key of the same account", async () => {
    const account = await gateway.account();
    const [own, sibling, reader] = [
      await account.newKey(),
      await account.newKey(),
      await account.newKey({ scope: "read" }),
    ];
    const { id } = await own.chat(world.model);
    const statuses = [own, sibling, reader].map(
      async (key) => (await key.request("GET", `/api/v1/receipts/${id}`)).status,
    );
    expect(await Promise.all(statuses)).toEqual([200, 404, 200]);
    const counts = [own, sibling, reader, await gateway.account()].map(async (key) => [
      (await key.data("GET", "/api/v1/activity?limit=10")).length,
      (await key.data("GET", `/api/v1/activity?key=${own.hash}`)).length,
      (await key.data("GET", "/api/v1/insights")).total.calls,
    ]);
    expect((await Promise.all(counts)).map(String)).toEqual(["1,1,1", "0,0,0", "1,1,1", "0,0,0"]);
  });

  test("that are a batch's content are hidden from every key but its sender", async () => {
    const account = await gateway.account();
    const sender = await account.newKey();
    const { id, output_file_id } = await outcomeOf(sender, submitFile(sender, chatLines(world.model, 1)));
    for (const path of [`/api/v1/batches/${id}/results`, `/v1/files/${output_file_id}/content`]) {
      const statuses = [sender, await account.newKey(), account].map(
        async (key) => (await key.send("GET", path)).status,
      );
      expect(await Promise.all(statuses)).toEqual([200, 404, 404]);
    }
  });
});

test("a forged key wakes no object", async () => {
  const before = gateway.db.queries.length;
  // An object that woke for this unknown account would ask Postgres for it.
  const { status } = await clientOf(gateway.url, `sk-wb-v1-${"ab".repeat(48)}`).chat(world.model);
  expect(status).toBe(401);
  expect(gateway.db.queries.slice(before).filter((query) => query.includes('from "accounts"'))).toEqual([]);
});
