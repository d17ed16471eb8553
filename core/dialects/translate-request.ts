import type { ModelRequest } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import { WaybillError } from "../errors.ts";
import type { UpstreamRequest } from "./codec.ts";
import { withPortableToolNames } from "./neutral/names.ts";
import type { Options, Task } from "./neutral/task.ts";
import { joinTurns } from "./neutral/turns.ts";
import { isDeclarable } from "./openai/parameters.ts";
import { PROVIDER_CODECS } from "./providers.ts";
import { unsupportedParameters } from "./support.ts";

interface Translation {
  /** Null once the prompt is forgotten. */
  task: Task | null;
  /** The caller's names for the tools that were renamed. */
  toolNames: Map<string, string>;
  /** By offer. Planning encodes a request to learn whether it can be, and the attempt then uses that. */
  encoded: Map<string, UpstreamRequest>;
}

const PROMPT_FIELDS = ["messages", "prompt", "system", "tools", "images"];

const translations = new WeakMap<ModelRequest, Translation | WaybillError>();

export function isTranslated(request: ModelRequest, offer: Offer): boolean {
  return request.dialect !== offer.provider.dialect;
}

/** What to send to an offer. Throws a `WaybillError` if its dialect cannot say it. */
export function upstreamRequest(request: ModelRequest, offer: Offer): UpstreamRequest {
  const codec = PROVIDER_CODECS[offer.provider.dialect];
  if (codec.forward && !isTranslated(request, offer)) return codec.forward(request, offer);
  const { task, encoded } = translationOf(request);
  const upstream = encoded.get(offer.key) ?? encode(task ?? forgotten(), request, offer);
  encoded.set(offer.key, upstream);
  return upstream;
}

/**
 * Empties a request of what only a provider needed, once its reply's codecs have been set up. It works in
 * place, because many things keep a request for as long as its stream runs. It cannot be sent after this.
 */
export function forgetPrompt(request: ModelRequest): void {
  const { body, dialect } = request;
  // A response repeats its request's tools.
  for (const field of dialect === "responses" ? ["input"] : PROMPT_FIELDS)
    if (field in body) body[field] = undefined;
  // A slice of a string keeps the whole of it, and these two keep what they were parsed from.
  Object.assign(request, { conversation: "", decode: forgotten, reread: forgotten });
  const translation = translations.get(request);
  if (translation && "task" in translation) {
    translation.task = null;
    translation.encoded.clear();
  }
}

function forgotten(): never {
  throw new RangeError("the prompt has been forgotten");
}

export function callersToolName(request: ModelRequest, name: string): string {
  return translationOf(request).toolNames.get(name) ?? name;
}

function encode(task: Task, request: ModelRequest, offer: Offer): UpstreamRequest {
  const codec = PROVIDER_CODECS[offer.provider.dialect];
  const names = Object.keys(task.options) as (keyof Options)[];
  const given = names.filter((name) => task.options[name] !== undefined);
  // A dialect may say a parameter inside another, as Anthropic's does `parallel_tool_calls`.
  const lacking = unsupportedParameters({ parameters: given.filter(isDeclarable) }, offer);
  const isCarried = (name: keyof Options) => codec.options.includes(name) && !lacking.includes(name);
  const options = Object.fromEntries(given.filter(isCarried).map((name) => [name, task.options[name]]));

  const upstream = codec.encode({ ...task, options }, request, offer);
  const lost = [...given.filter((name) => !isCarried(name)), ...upstream.dropped];
  const dropped = [...task.dropped, ...lost.map((name) => request.fieldNames?.[name] ?? name)];
  return { ...upstream, dropped: [...new Set(dropped)] };
}

function translationOf(request: ModelRequest): Translation {
  const translation = translations.get(request) ?? decode(request);
  translations.set(request, translation);
  if (translation instanceof WaybillError) throw translation;
  return translation;
}

function decode(request: ModelRequest): Translation | WaybillError {
  try {
    const decoded = request.decode();
    if (decoded.operation !== "chat") return { task: decoded, toolNames: new Map(), encoded: new Map() };
    const { task, originals } = withPortableToolNames({ ...decoded, turns: joinTurns(decoded.turns) });
    return { task, toolNames: originals, encoded: new Map() };
  } catch (error) {
    if (error instanceof WaybillError) return error;
    throw error;
  }
}
