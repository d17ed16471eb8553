import { describe, expect, test } from "vitest";
import { breaksBetween, currentDocument, readSnapshot } from "../compatibility/openapi.ts";

test("the API breaks nothing that its snapshot promises", () => {
  const snapshot = readSnapshot();
  expect(Object.keys(snapshot.paths).length).toBeGreaterThan(200);
  expect(breaksBetween(snapshot, currentDocument())).toEqual([]);
});

describe("a change planted in a copy of the snapshot", () => {
  const [LEDGER, SCHEDULES] = ["/api/v1/ledger", "/api/v1/schedules"];
  const { paths, components } = readSnapshot();
  const before = { components, paths: { [LEDGER]: paths[LEDGER], [SCHEDULES]: paths[SCHEDULES] } };

  function breaksOf(change) {
    const after = structuredClone(before);
    const [list, create] = [after.paths[LEDGER].get, after.paths[SCHEDULES].post];
    const row = list.responses[200].content["application/json"].schema.properties.data.items;
    const body = create.requestBody.content["application/json"].schema;
    const limit = list.parameters.find(({ name }) => name === "limit");
    const cadences = body.properties.cadence.oneOf;
    change({ ...after, list, create, row, body, limit, cadences, fields: body.properties });
    return breaksBetween(before, after);
  }
  const set = Object.assign;

  test.each([
    [({ paths }) => delete paths[LEDGER], "the route was removed"],
    [({ list }) => list.parameters.shift(), "query cursor: the parameter was removed"],
    [({ limit }) => set(limit, { required: true }), "query limit: the parameter is now required"],
    [({ limit }) => set(limit.schema, { maximum: 999 }), "query limit: maximum changed from 1000 to 999"],
    [({ limit }) => set(limit.schema, { minimum: 2 }), "query limit: minimum changed from 1 to 2"],
    [({ limit }) => set(limit.schema, { default: 10 }), "query limit: the default changed from 100 to 10"],
    [({ row }) => delete row.properties.key_hash, "reply.data[].key_hash: the field was removed"],
    [({ row }) => row.required.shift(), "reply.data[].seq: the field may now be absent"],
    [({ row }) => row.properties.kind.enum.shift(), 'reply.data[].kind: the value "credit" was removed'],
    [
      ({ row }) => set(row.properties.amount_pico, { type: "number" }),
      "reply.data[].amount_pico: the type changed from string to number",
    ],
    [
      ({ row }) => set(row.properties.amount_pico, { type: ["string", "null"] }),
      "reply.data[].amount_pico: the type changed from string to string or null",
    ],
    [({ list }) => delete list.responses[200], "the reply 200 was removed"],
    [
      ({ list }) => set(list, { security: [{ adminToken: [] }] }),
      'it no longer takes the credentials {"apiKey":["read_account"]}',
    ],
  ])("in a read is named (%#)", (change, words) => {
    expect(breaksOf(change)).toEqual([`GET ${LEDGER}: ${words}`]);
  });

  test.each([
    [({ body }) => body.required.push("paused"), "body.paused: the field is now required"],
    [({ fields }) => delete fields.paused, "body.paused: the field was removed"],
    [({ fields }) => set(fields.prompt, { maxLength: 9 }), "body.prompt: maxLength changed from none to 9"],
    [({ fields }) => set(fields.name, { pattern: "^a" }), 'body.name: pattern changed from none to "^a"'],
    [({ fields }) => set(fields.name, { enum: ["a"] }), "body.name: it now takes only listed values"],
    [
      ({ fields }) => set(fields.max_cost_usd, { type: "string" }),
      "body.max_cost_usd: the type changed from string or number to string",
    ],
    [
      ({ cadences }) => set(cadences[0].properties.minute, { maximum: 30 }),
      "body.cadence.minute: maximum changed from 59 to 30",
    ],
    [({ cadences }) => cadences.shift(), 'body.cadence.type: the value "hourly" was removed'],
    [
      ({ create }) => set(create.requestBody, { content: {} }),
      "body: the media type application/json was removed",
    ],
  ])("in a request is named (%#)", (change, words) => {
    expect(breaksOf(change)).toContain(`POST ${SCHEDULES}: ${words}`);
  });

  test("in a shared schema is named at the routes that use it", () => {
    expect(
      breaksOf(({ components }) => components.schemas.Error.properties.error.properties.type.enum.shift()),
    ).toContain(`GET ${LEDGER}: error.error.type: the value "invalid_json" was removed`);
  });

  test("passes if it only adds, widens, reorders or rewords", () => {
    const breaks = breaksOf(({ paths, list, row, body, fields, limit, cadences }) => {
      paths["/api/v1/new"] = { get: list };
      list.parameters.push({ name: "new", in: "query", required: false, schema: { type: "string" } });
      set(limit.schema, { maximum: 2000, description: "Other words." });
      row.properties.kind.enum.unshift("new");
      row.properties.added = { type: "string" };
      row.required.push("added");
      body.required.shift();
      fields.added = { type: "string" };
      fields.paused = { anyOf: [fields.paused, { type: "null" }] };
      cadences.reverse().push({ type: "object", properties: { type: { type: "string", const: "yearly" } } });
    });
    expect(breaks).toEqual([]);
  });
});
