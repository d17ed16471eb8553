// Runs in workerd before the probe's wrapper. It sets the Worker in a fixture's time, and among its hosts.
// `stage.ts` puts SHIFT_MS and HOSTS before it.

const TrueDate = Date;
const trueNow = Date.now;
globalThis.Date = class extends TrueDate {
  constructor(...args) {
    super(...(args.length > 0 ? args : [Date.now()]));
  }
  static now = () => trueNow() + SHIFT_MS;
  static [Symbol.hasInstance] = (value) => value instanceof TrueDate;
};

/** The platform rings alarms by the true clock, by which each would be long overdue. */
export const inPeriod = (Built) =>
  class extends Built {
    constructor(ctx, env) {
      const { storage } = ctx;
      const [setAlarm, getAlarm] = [storage.setAlarm.bind(storage), storage.getAlarm.bind(storage)];
      storage.setAlarm = (time) => setAlarm(Number(time) - SHIFT_MS);
      storage.getAlarm = () => getAlarm().then((time) => (time === null ? null : time + SHIFT_MS));
      super(ctx, env);
    }
  };

// A fixture names made-up hosts, since a port that was free when it was made may now be anyone's.
const trueFetch = fetch;
globalThis.fetch = (input, init) => {
  const request = new Request(input, init);
  const { origin, hostname, pathname, search } = new URL(request.url);
  if (hostname === "127.0.0.1" && pathname === "/sql") return trueFetch(request);
  if (!HOSTS[origin]) throw new Error(`no stand-in for ${origin}`);
  return trueFetch(HOSTS[origin] + pathname + search, request);
};
