import type {
  PublicKeyCredentialCreationOptionsJSON,
  PublicKeyCredentialRequestOptionsJSON,
} from "@simplewebauthn/browser";
import { publicApi } from "./client.ts";

// Both give the key of the new sign-in.

export async function joinWithPasskey(code: string): Promise<string> {
  const [{ startRegistration }, { data }] = await Promise.all([
    import("@simplewebauthn/browser"),
    publicApi("POST /api/v1/passkeys/join/options", { body: { code } }),
  ]);
  const optionsJSON = data.options as unknown as PublicKeyCredentialCreationOptionsJSON;
  const credential = await startRegistration({ optionsJSON }).catch(inPlainWords);
  return (await publicApi("POST /api/v1/passkeys/join", { body: { code, credential } })).key;
}

export async function signInWithPasskey(): Promise<string> {
  const [{ startAuthentication }, { data }] = await Promise.all([
    import("@simplewebauthn/browser"),
    publicApi("POST /api/v1/passkeys/sign-in/options"),
  ]);
  const optionsJSON = data.options as unknown as PublicKeyCredentialRequestOptionsJSON;
  const { response, ...rest } = await startAuthentication({ optionsJSON }).catch(inPlainWords);
  const credential = { ...rest, response: { ...response, userHandle: response.userHandle ?? "" } };
  return (await publicApi("POST /api/v1/passkeys/sign-in", { body: { credential } })).key;
}

/** A browser's own message for this is a link to the specification. */
function inPlainWords(error: Error): never {
  if (error.name !== "NotAllowedError") throw error;
  throw new Error(
    "No passkey was given. It was cancelled, it timed out, or this device has none for this site.",
  );
}
