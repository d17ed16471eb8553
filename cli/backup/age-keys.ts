import { existsSync } from "node:fs";
import { Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from "age-encryption";
import { writeDurably } from "../files/durable.ts";
import { readTextFile } from "../files/text.ts";
import { reasonOf, UserError } from "../user-error.ts";

const IDENTITY = /^AGE-SECRET-KEY-/i;
const RECIPIENT = /^age1[a-z0-9]+$/i;

/** Writes a file like `age-keygen`'s, and gives its recipient. */
export async function makeIdentity(file: string): Promise<string> {
  if (existsSync(file)) throw new UserError(`${file} exists. To encrypt to it, use --to ${file}.`);
  const identity = await generateX25519Identity();
  const recipient = await identityToRecipient(identity);
  try {
    writeDurably(file, `# public key: ${recipient}\n${identity}\n`);
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${reasonOf(error)}`);
  }
  return recipient;
}

/** Each is a recipient, or a file of recipients or identities. */
export async function encrypterFor(given: string[]): Promise<Encrypter> {
  const encrypter = new Encrypter();
  const add = async (key: string) =>
    encrypter.addRecipient(
      IDENTITY.test(key) ? await identityToRecipient(key.toUpperCase()) : key.toLowerCase(),
    );
  for (const text of given) {
    if (!RECIPIENT.test(text)) await eachKeyIn(text, "an age recipient or identity", add);
    else
      await add(text).catch(() => refuse(`${text} is not an age recipient. Check that it was copied whole.`));
  }
  return encrypter;
}

export async function decrypterFor(file: string): Promise<Decrypter> {
  const decrypter = new Decrypter();
  await eachKeyIn(file, "an age identity, which starts with AGE-SECRET-KEY-", async (key) =>
    decrypter.addIdentity(key.toUpperCase()),
  );
  return decrypter;
}

/** No message quotes a line, which may be a secret key. */
async function eachKeyIn(file: string, what: string, add: (key: string) => Promise<void>): Promise<void> {
  if (IDENTITY.test(file))
    refuse("give the file that has the identity, and not the identity, which `ps` would show.");
  const keys = (await readTextFile(file))
    .split("\n")
    .map((line, index) => ({ key: line.trim(), line: index + 1 }))
    .filter(({ key }) => key !== "" && !key.startsWith("#"));
  if (keys.length === 0) refuse(`${file} has no line with ${what}.`);
  for (const { key, line } of keys)
    await add(key).catch(() => refuse(`${file}, line ${line}, is not ${what}.`));
}

function refuse(message: string): never {
  throw new UserError(message);
}
