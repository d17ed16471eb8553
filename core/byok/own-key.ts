import type { Provider } from "../catalogue/catalogue.ts";
import type { Pico } from "../money/pico.ts";

/** What an owner can set. */
export interface OwnKeyOptions {
  name: string | null;
  disabled: boolean;
  /** Tried after the operator's offers, and not before them. */
  isFallback: boolean;
  /** The operator's key for this provider is never used for the models that this key covers. */
  isRequired: boolean;
  /** The same, for every model. */
  isByokOnly: boolean;
  /** The owner's word that their account with the provider retains nothing. */
  declaredZdr: boolean | null;
  allowedModels: string[] | null;
  /** The API keys whose calls it is for. Null: all. */
  allowedKeyHashes: string[] | null;
}

export const DEFAULT_OPTIONS: OwnKeyOptions = {
  name: null,
  disabled: false,
  isFallback: false,
  isRequired: false,
  isByokOnly: false,
  declaredZdr: null,
  allowedModels: null,
  allowedKeyHashes: null,
};

/** A customer's own key for one of the operator's providers, opened for use. */
export interface OwnKey extends OwnKeyOptions {
  id: string;
  providerId: string;
  /** Where the provider was when the key was given. It is sent nowhere else. */
  origin: string;
  secret: string;
}

/** A call that was served on such a key, with the list price that its provider bills to the customer. */
export interface OwnKeyUse {
  keyId: string;
  inputPico: Pico;
  outputPico: Pico;
}

export function upstreamPico(use: OwnKeyUse | null | undefined): Pico {
  return use ? use.inputPico + use.outputPico : 0n;
}

function takesOwnKeys({ byok, apiKey }: Provider): boolean {
  return byok ?? Boolean(apiKey);
}

export function openToOwnKeys(providers: Provider[]): Provider[] {
  return providers.filter((provider) => provider.enabled && takesOwnKeys(provider));
}

export function originOf({ base_url }: Provider): string {
  return new URL(base_url).origin;
}

/** An operator can give a provider's id to another host, which must not then be sent the key. */
export function isUsableAt(key: Pick<OwnKey, "providerId" | "origin">, provider: Provider): boolean {
  return key.providerId === provider.id && takesOwnKeys(provider) && key.origin === originOf(provider);
}

const HINT_CHARS = 4;

/** Enough to recognise a key by, unless it is so short that this would give much of it away. */
export function hintOf(secret: string): string {
  return `...${secret.length >= 5 * HINT_CHARS ? secret.slice(-HINT_CHARS) : ""}`;
}
