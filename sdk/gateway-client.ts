import type { z } from "zod";
import { objectOrEmpty, parseObject } from "../core/json/types.ts";
import { SECOND_MS } from "../core/time.ts";

/** An oblivious request reaches the relay's one gateway, whatever host it names. */
const ORIGIN = "https://waybill.invalid";
const TIMEOUT_MS = 30 * SECOND_MS;

/** The gateway's own refusal of something that the SDK asked for. */
export class GatewayError extends Error {
  override readonly name = "GatewayError";
  readonly status: number;
  readonly type: string | null;

  constructor(message: string, reply: Response) {
    super(message);
    this.status = reply.status;
    this.type = reply.headers.get("x-waybill-error");
  }
}

/** The SDK's own requests to a gateway, through an oblivious `fetch`. */
export class GatewayClient {
  readonly #send: typeof fetch;

  constructor(send: typeof fetch) {
    this.#send = send;
  }

  /** A GET, or with a body a POST. */
  async text(path: string, body?: object, apiKey?: string): Promise<string> {
    const reply = await this.#send(ORIGIN + path, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await reply.text();
    if (reply.ok) return text;
    const reason = objectOrEmpty(parseObject(text)?.error).message ?? `Its status is ${reply.status}.`;
    throw new GatewayError(`The gateway refused ${path}. ${reason}`, reply);
  }

  /** A reply's `data`, or all of one that a standard shapes. */
  async json<Shape extends z.ZodType>(shape: Shape, ...request: Parameters<typeof this.text>) {
    const reply = parseObject(await this.text(...request));
    const result = shape.safeParse(reply?.data ?? reply);
    if (!result.success) throw new TypeError(`The gateway's reply to ${request[0]} is malformed.`);
    return result.data;
  }
}
