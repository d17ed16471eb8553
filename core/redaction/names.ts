/** Words that make a name secret wherever they stand in it, alone or run together as in PGPASSWORD. */
const STRONG =
  /(?:password|passwd|passphrase|secret|token|credential|(?:api|access|private|secret|signing)keys?|(?:api|access|auth|refresh)tokens)$|^(?:passwords|secrets|credentials)$/;

/** Words that do so only at its end: `signing_key` is a secret, and `key_count` is not. */
const WEAK = new Set([
  "key",
  "auth",
  "authorization",
  "cookie",
  "session",
  "sessionid",
  "pass",
  "pwd",
  "dsn",
]);

/** A last word which says that the value is about a secret, and is not one. */
const ABOUT = new Set(
  `name names ref file path dir url uri endpoint type count length limit size ttl timeout expiry expires
  at in ms seconds policy enabled required usage`.split(/\s+/),
);

/** A last word which only says which one it is, as in OPENAI_KEY_PROD or client-key-data. */
const QUALIFIERS = new Set("prod production staging dev test live old new data".split(" "));

const MAX_NAME_LENGTH = 128;

/** Whether a name, in any of the usual spellings, is that of a secret. */
export function isSecretName(name: string): boolean {
  const words = name
    .slice(-MAX_NAME_LENGTH)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[a-z]+/g);
  if (QUALIFIERS.has(words?.at(-1) ?? "")) words?.pop();
  const last = words?.at(-1);
  if (!words || !last || ABOUT.has(last)) return false;
  const pairs = words.slice(1).map((word, index) => words[index] + word);
  return (
    // With another word it is mostly a count, as in max_tokens.
    words.join() === "tokens" ||
    WEAK.has(last) ||
    WEAK.has(pairs.at(-1) ?? "") ||
    words.some((word) => STRONG.test(word)) ||
    pairs.some((pair) => /(?:keys?|tokens)$/.test(pair) && STRONG.test(pair))
  );
}
