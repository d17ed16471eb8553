// Runs in workerd around the built Worker. It counts what Cloudflare would bill for Account objects, and can
// put a delay between them and the Worker. Locally they share one isolate, and so these variables.
import * as built from "./index.js";

export * from "./index.js";

const NOTHING = { requests: 0, rowsWritten: 0, rowsRead: 0 };
let counts = { ...NOTHING };
let roundTripMs = 0;

export class Account extends built.Account {
  constructor(state, env) {
    const { storage } = state;
    const [exec, setAlarm] = [storage.sql.exec.bind(storage.sql), storage.setAlarm.bind(storage)];
    storage.sql.exec = (...query) => {
      const cursor = exec(...query);
      // A cursor's counts grow as it is read.
      queueMicrotask(() => {
        counts.rowsWritten += cursor.rowsWritten;
        counts.rowsRead += cursor.rowsRead;
      });
      return cursor;
    };
    storage.setAlarm = (time) => {
      counts.rowsWritten++;
      return setAlarm(time);
    };
    super(state, env);
  }

  alarm() {
    counts.requests++;
    return super.alarm();
  }
}

const halfway = () => roundTripMs > 0 && scheduler.wait(roundTripMs / 2);

function metered(stub) {
  const ask = async (method, args) => {
    counts.requests++;
    await halfway();
    const answer = await stub[method](...args);
    await halfway();
    return answer;
  };
  return new Proxy(
    {},
    {
      get:
        (_, method) =>
        (...args) =>
          ask(method, args),
    },
  );
}

let meteredEnv;

export default {
  ...built.default,
  async fetch(request, env, lifetime) {
    meteredEnv ??= { ...env, ACCOUNTS: { getByName: (name) => metered(env.ACCOUNTS.getByName(name)) } };
    if (!request.url.endsWith("/meter")) return built.default.fetch(request, meteredEnv, lifetime);
    ({ roundTripMs } = await request.json());
    const taken = counts;
    counts = { ...NOTHING };
    return Response.json(taken);
  },
};
