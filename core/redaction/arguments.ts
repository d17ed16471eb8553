import { isObject, isRawJson } from "../json/types.ts";
import { MAX_JSON_DEPTH } from "../limits.ts";
import { isSecretName } from "./names.ts";
import { normalize } from "./normalize.ts";
import { REDACTED } from "./spans.ts";
import { redactIdentifier, redactText } from "./text.ts";

const USER_FLAGS: unknown[] = ["-u", "--user", "--proxy-user"];

/** What to put in the place of each part of a JSON value. */
export interface Replacer {
  /** A string, a number, a boolean or null. */
  leaf(value: unknown): unknown;
  key(name: string): string;
  /** A value under a secret's name. Without this, it is read like any other. */
  secret?(value: unknown): unknown;
}

const REDACTING: Replacer = {
  leaf: (value) => (typeof value === "string" ? redactText(value) : value),
  key: redactIdentifier,
  secret: () => REDACTED,
};

/** For a tool's arguments, or any other JSON value. */
export function redactArguments(value: unknown, key = REDACTING.key): unknown {
  return replaceArguments(value, { ...REDACTING, key });
}

/** What is nested too deep to read is taken whole. */
export function replaceArguments(value: unknown, replacer: Replacer, depth = 0): unknown {
  if (typeof value !== "object" || value === null || isRawJson(value)) return replacer.leaf(value);
  if (depth >= MAX_JSON_DEPTH) return REDACTED;
  const replaced = (inner: unknown, isSecret: boolean) =>
    isSecret && replacer.secret ? replacer.secret(inner) : replaceArguments(inner, replacer, depth + 1);
  if (!isObject(value)) {
    const items = value as unknown[];
    const isPair = items.length === 2;
    // A command line as a list, or a header as a pair.
    const follows = (before: unknown) =>
      namesSecret(before) && (isPair ? /^[\w.-]+$/ : /^--[\w.-]+$/).test(before);
    return items.map((item, index) => {
      const before = items[index - 1];
      return replaced(item, follows(before) || isLogin(before, item));
    });
  }
  const fields = Object.entries(value).map(([name, inner]) => ({
    name,
    plain: normalize(name).toLowerCase(),
    inner,
  }));
  const isNameField = (plain: string) => plain === "name" || plain === "key";
  const isPair = fields.some(({ plain }) => plain === "value");
  const isSecretPair = isPair && fields.some(({ plain, inner }) => isNameField(plain) && namesSecret(inner));
  return Object.fromEntries(
    fields.map(({ name, plain, inner }) => {
      const isSecret =
        plain === "value" ? isSecretPair : namesSecret(name) && !(isPair && isNameField(plain));
      return [replacer.key(name), replaced(inner, isSecret)];
    }),
  );
}

function isLogin(flag: unknown, value: unknown): boolean {
  return USER_FLAGS.includes(flag) && typeof value === "string" && value.includes(":");
}

function namesSecret(value: unknown): value is string {
  return typeof value === "string" && isSecretName(normalize(value));
}
