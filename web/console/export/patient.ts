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
  return Object.assign(retrying(api), { raw: retrying(api.raw) }) as Api;
}

function isOutage(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}
