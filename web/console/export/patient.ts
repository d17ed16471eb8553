import { type Api, ApiError } from "../../api/client.ts";

const PAUSES_MS = [500, 2000];

/** An API that asks again after an outage, so that one lost page in a thousand does not cost the file. For reads only. */
export function patient(api: Api): Api {
  const retrying =
    <Args extends unknown[], Reply>(ask: (...args: Args) => Promise<Reply>) =>
    async (...args: Args): Promise<Reply> => {
      for (const ms of PAUSES_MS) {
        try {
          return await ask(...args);
        } catch (error) {
          if (!isOutage(error)) throw error;
          await new Promise((resolve) => setTimeout(resolve, ms));
        }
      }
      return ask(...args);
    };
  // A page can be lost after its headers, so its body is read within the try.
  const whole: Api["raw"] = async (route, ...input) => {
    const reply = await api.raw(route, ...input);
    return new Response(await reply.blob(), reply);
  };
  return Object.assign(retrying(api), { raw: retrying(whole) }) as Api;
}

function isOutage(error: unknown): boolean {
  // This is how fetch reports a body that breaks off.
  if (error instanceof TypeError) return true;
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}
