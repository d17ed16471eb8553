import { rotateDeployed } from "../../cli/secret/deployed.ts";
import { secretIdOf } from "../../core/keyring/secret.ts";

/** Runs a rotation as far as its first change to the Worker's secrets, and gives that change. */
export async function firstChangeOf(file, presentSecret) {
  const setup = { secret_id: secretIdOf(presentSecret), previous_secret_id: null, stored: { sealed: {} } };
  const worker = { names: async () => ["APP_SECRET"], put: (change) => Promise.reject({ change }) };
  const rotation = { operator: { setup: async () => setup }, worker, file, target: ["made-up"], say() {} };
  return rotateDeployed(rotation).catch((stop) => stop.change ?? Promise.reject(stop));
}
