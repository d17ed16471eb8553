import fc from "fast-check";
import { expect, test } from "vitest";
import { offerIdentity, requestIdentity, splitLastTurn } from "../../core/cache/identity.ts";
import { wishInHeaders } from "../../core/cache/wish.ts";
import { parseRequest } from "../../core/dialects/openai/parse.ts";
import { parseRequest as parseResponses } from "../../core/dialects/responses/parse.ts";
import { WaybillError } from "../../core/errors.ts";
import { assistant, chatCall, messagesCall, offerOf, sentTo, text, user } from "../support/codecs.ts";
import { forAll } from "../support/random.ts";

const cache = { mode: "exact", ttl: 60 };

test.each(["openai", "responses", "anthropic", "gemini"])(
  "the cache field is not sent to a provider of %s, nor named as dropped, nor counted",
  (dialect) => {
    const responses = (fields) => parseResponses({ model: "m", input: "Hello", ...fields });
    for (const call of [chatCall, messagesCall, responses]) {
      expect(sentTo(dialect, call({ cache }))).toEqual(sentTo(dialect, call()));
      expect(call({ cache }).size).toEqual(call().size);
    }
  },
);

test("a request's identity ignores the order of its top fields, and of no others", () => {
  const of = (fields, headers) => requestIdentity("/v1/messages", messagesCall(fields, headers));
  expect(of({ top_k: 1, top_p: 0.5, cache })).toBe(of({ top_p: 0.5, top_k: 1 }));
  expect(of({ metadata: { a: 1, b: 2 } })).not.toBe(of({ metadata: { b: 2, a: 1 } }));
  expect(of({}, { "anthropic-beta": "a" })).not.toBe(of({}, { "anthropic-beta": "b" }));
});

test("an offer is the same at another price, and not with another model behind it", () => {
  const of = (spec) => offerIdentity(offerOf("openai", spec));
  expect(of({ pricing: { prompt: "1", completion: "1" } })).toBe(of({}));
  expect(of({ upstream_id: "other" })).not.toBe(of({}));
});

test("only the last text of a closing user turn can vary", () => {
  const image = { type: "image_url", image_url: { url: "https://images.example/a.png" } };
  const turns = (last) => [user(text("one")), assistant(text("two")), user(text("three"), text(last), image)];
  expect(splitLastTurn(chatCall({ messages: turns("four") }))).toEqual({
    text: "four",
    rest: { model: "m", messages: turns("") },
  });
  expect(splitLastTurn(chatCall({ messages: turns("four").slice(0, 2) }))).toBeNull();
  expect(splitLastTurn(chatCall({ messages: [user(image)] }))).toBeNull();
  expect(splitLastTurn(parseRequest("completion", { model: "m", prompt: "one" }))).toBeNull();
});

test("any pair of cache headers gives a wish with a ttl above 0, or an error that names one of them", () => {
  const mode = fc.option(fc.oneof(fc.constantFrom("exact", "Semantic"), fc.string()), { nil: undefined });
  const ttl = fc.oneof(fc.integer().map(String), fc.double().map(String), fc.string());
  forAll([mode, ttl], (...headers) => {
    let wish: unknown;
    try {
      wish = wishInHeaders(...headers);
    } catch (error) {
      expect(error).toBeInstanceOf(WaybillError);
      return expect(error.problem.param).toMatch(/^X-Waybill-Cache(-Ttl)?$/);
    }
    expect(wish).toEqual({ mode: headers[0].toLowerCase(), ttl: Number(headers[1]) });
    expect(Number.isInteger(wish.ttl) && wish.ttl > 0).toBe(true);
  });
});
