import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { listen } from "../../cli/local/http.ts";
import { eventually } from "./gateway.ts";

/** An offer whose every call is held and charged at one dollar. */
export const A_DOLLAR_A_CALL = { spec: { pricing: { prompt: "0", completion: "0", request: "1" } } };

export async function spend(client, model, dollars, headers = {}) {
  for (let call = 0; call < dollars; call++)
    expect((await client.chat(model, {}, { headers })).status).toBe(200);
}

/** The inbox, oldest first. */
export async function noticesOf(client, type) {
  return (await client.data("GET", `/api/v1/inbox?limit=1000${type ? `&type=${type}` : ""}`)).reverse();
}

export const dataOf = async (client, type) => (await noticesOf(client, type)).map(({ data }) => data);
export const addAlert = (client, alert) => client.data("POST", "/api/v1/spend/alerts", alert);
export const prefer = (client, edit) => client.data("PUT", "/api/v1/notifications/preferences", edit);
export const runJob = (gateway, name) => gateway.admin.data("POST", `/admin/jobs/${name}/run`);

export const answering =
  (status, headers = {}, body = "") =>
  (response) =>
    void response.writeHead(status, headers).end(body);

/** A server on loopback that keeps what it is sent. `reply` can be changed between requests. */
export async function startReceiver(reply = answering(204)) {
  const receiver = { reply, requests: [] };
  const listener = await listen(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    receiver.requests.push({ method, url, headers, body, json: JSON.parse(body) });
    await receiver.reply(response);
  });
  onTestFinished(listener.close);
  const got = async (count) => {
    await eventually(() => expect(receiver.requests).toHaveLength(count));
    return receiver.requests;
  };
  return Object.assign(receiver, { url: listener.url, close: listener.close, got });
}

/** A webhook with a receiver of its own. */
export async function addWebhook(client, { reply, path = "/hook", ...settings } = {}) {
  const receiver = await startReceiver(reply);
  const webhook = await client.data("POST", "/api/v1/webhooks", { url: receiver.url + path, ...settings });
  return Object.assign(receiver, webhook, { path: `/api/v1/webhooks/${webhook.id}` });
}

/** Waits until a webhook's deliveries, newest first, are like these. */
export function deliveriesBecome(client, { path }, expected) {
  return eventually(async () => {
    const deliveries = await client.data("GET", `${path}/deliveries`);
    expect(deliveries).toMatchObject(expected);
    return deliveries;
  });
}
