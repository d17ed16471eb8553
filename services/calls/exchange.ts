import {
  type AttemptCode,
  blamesProvider,
  type Failure,
  failure,
  narrowed,
} from "../../core/calls/attempt.ts";
import { Meter } from "../../core/calls/meter.ts";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import type { ProviderCodec, Reading } from "../../core/dialects/codec.ts";
import { PROVIDER_CODECS, providerHeaders } from "../../core/dialects/providers.ts";
import { upstreamRequest } from "../../core/dialects/translate-request.ts";
import { encryptedProvider } from "../../core/e2ee/provider.ts";
import { MAX_ERROR_BYTES } from "../../core/limits.ts";
import { withoutKey } from "../../core/redaction/provider-key.ts";
import type { Timing } from "../../core/routing/health.ts";
import { providerUrl } from "../catalogue/listing.ts";
import { readText } from "../egress.ts";
import { log } from "../log.ts";
import type { Call } from "./call.ts";

/** Shorter replies say more about the network than about how fast a model writes. */
const MIN_TOKENS_FOR_SPEED = 16;
const NO_TIMING: Timing = { firstTokenMs: null, tokensPerSecond: null };

/** An attested service may be a router, which could otherwise pass the call to any host (aci/1, section 5.3). */
const ENCLAVES_ONLY = { provider: { aci_verified: true } };

/** One attempt at one offer: its request, its clocks and its meter. */
export class Exchange {
  readonly offer: Offer;
  readonly codec: ProviderCodec;
  readonly reading: Reading;
  readonly startedAt = Date.now();
  dropped: string[] = [];
  firstTokenMs: number | null = null;
  readonly #call: Call;
  readonly #aborter = new AbortController();
  readonly #timer: ReturnType<typeof setTimeout>;
  readonly #firstTokenTimer: ReturnType<typeof setTimeout> | undefined;
  readonly #stopRenewing: () => void;
  readonly #onDeparture = () => this.#stop("caller_left");
  #stoppedBy: Failure["code"] | null = null;
  #status: number | null = null;

  constructor(call: Call, offer: Offer) {
    const { provider } = offer;
    this.#call = call;
    this.offer = offer;
    this.codec = call.request.encryption ? encryptedProvider : PROVIDER_CODECS[provider.dialect];
    this.reading = { callId: call.id, request: call.request, meter: new Meter() };
    this.#timer = setTimeout(() => this.#stop("timeout"), provider.timeout_ms);
    // A whole reply has no first token to wait for: it comes when it is done.
    if (call.request.stream) {
      this.#firstTokenTimer = setTimeout(
        () => this.#stop("first_token_timeout"),
        provider.first_token_timeout_ms,
      );
    }
    this.#stopRenewing = call.ctx.memory.keepRenewing();
    call.departure.signal.addEventListener("abort", this.#onDeparture);
  }

  /** Aborts on a time-out, or when the caller leaves. */
  get signal(): AbortSignal {
    return this.#aborter.signal;
  }

  /** Sends the request. A status other than 2xx is a failure. */
  async send(): Promise<{ kind: "response"; response: Response } | Failure> {
    const { ctx, request, departure, upstream } = this.#call;
    if (departure.signal.aborted) return failure("caller_left");
    const { provider } = this.offer;
    const { path, headers, body, dropped } = upstreamRequest(request, this.offer);
    this.dropped = dropped;
    const accept = request.stream ? "text/event-stream" : "application/json";
    try {
      const response = await upstream.send(ctx.config, {
        url: providerUrl(provider, path),
        chosenBy: "operator",
        headers: {
          accept,
          "content-type": "application/json",
          ...providerHeaders(provider),
          ...headers,
          ...request.encryption?.headers,
        },
        body: JSON.stringify(request.lane ? { ...body, ...ENCLAVES_ONLY } : body),
        signal: this.signal,
      });
      this.#status = response.status;
      return response.ok ? { kind: "response", response } : await this.#refusal(response);
    } catch {
      return this.interruption();
    }
  }

  /** Given each part of a successful reply's body as it is read. */
  received(part: Uint8Array | string): void {
    this.#call.upstream.received?.(this, part);
  }

  /** Why I/O with the provider threw. */
  interruption(): Failure {
    return failure(this.#stoppedBy ?? "connection_failed");
  }

  /** Hidden reasoning can outlast the wait for a first token. The whole call's time-out still holds. */
  excuseSilence(): void {
    clearTimeout(this.#firstTokenTimer);
  }

  noteFirstToken(): void {
    clearTimeout(this.#firstTokenTimer);
    this.firstTokenMs = Date.now() - this.startedAt;
  }

  /** Hangs up on the provider, and records how the attempt went. */
  end(code: AttemptCode): void {
    const { ctx, departure, attempts, health, payer, plan } = this.#call;
    clearTimeout(this.#timer);
    clearTimeout(this.#firstTokenTimer);
    this.#stopRenewing();
    departure.signal.removeEventListener("abort", this.#onDeparture);
    // Even a stream that ended well may be held open by its provider.
    if (code !== "ok" || this.#call.request.stream) this.#aborter.abort();

    const durationMs = Date.now() - this.startedAt;
    const { provider, model, byok } = this.offer;
    const attempt = { provider: provider.id, model, code, status: this.#status };
    attempts.push({ ...attempt, ...(byok && { byok: byok.keyId }), durationMs });
    // A reply from the cache says nothing of how its provider is now.
    if (plan.cached) return;
    // Timings are published, and a log line is a trace, so a private call leaves neither.
    const isPrivate = Boolean(this.#call.request.lane);
    if (code === "ok") {
      health.noteSuccess(this.offer, payer, isPrivate ? NO_TIMING : this.#timing(durationMs));
    } else if (blamesProvider(code)) {
      health.noteFailure(ctx, this.offer, payer, code);
      if (!isPrivate) log("attempt_failed", { ...attempt, byok: byok?.keyId ?? null });
    }
  }

  /** A failure as the caller may see it: with the provider's words, and without its key. */
  shown(failed: Failure): Failure {
    const { provider } = this.offer;
    // Parsing can bring out a key that the body had with escapes, and a failure under 200 has no body.
    const words = Object.entries(failed.detail ?? {});
    const detail = Object.fromEntries(
      words.map(([name, text]) => [name, text && withoutKey(text, provider)]),
    );
    return { ...failed, detail };
  }

  #timing(durationMs: number): Timing {
    const { firstTokenMs } = this;
    const tokens = this.reading.meter.reportedCompletion ?? 0;
    // The time to a short whole reply is the nearest thing it has to a first token.
    if (tokens < MIN_TOKENS_FOR_SPEED)
      return { firstTokenMs: firstTokenMs ?? durationMs, tokensPerSecond: null };
    return { firstTokenMs, tokensPerSecond: (tokens * 1000) / Math.max(durationMs, 1) };
  }

  #stop(code: Failure["code"]): void {
    this.#stoppedBy ??= code;
    this.#aborter.abort();
  }

  async #refusal(response: Response): Promise<Failure> {
    const { provider } = this.offer;
    const body = withoutKey((await readText(response, MAX_ERROR_BYTES)) ?? "", provider);
    const { status } = response;
    const refusal = narrowed(this.codec.readError(status, body));
    return {
      ...refusal,
      upstream: { dialect: provider.dialect, status, body },
      retryAfter: response.headers.get("retry-after")?.slice(0, 40) ?? refusal.retryAfter,
    };
  }
}
