import { inTurn } from "./legs.ts";

export const post = (client, path, body, headers = {}, init = {}) =>
  client.request("POST", path, body, { headers, ...init });

export const billing = (legs) => legs.map(({ role, billing }) => `${role} ${billing}`);

export function composeSteps(gateway) {
  const saying = (...texts) => gateway.offer({ reply: inTurn(...texts) });

  async function twice(standIn = {}, offer = gateway.offer) {
    const first = await offer(standIn);
    const second = await offer({ ...standIn, model: first.model });
    return { model: first.model, first, second, calls: () => [...first.calls, ...second.calls] };
  }

  return { saying, twice };
}
