import { sha384 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import dcap from "@phala/dcap-qvl";
import * as z from "zod";
import { canonicalJson } from "../json/canonical.ts";
import { sha256Hex } from "../sha256.ts";
import { unixSeconds } from "../time.ts";
import { bareHex, type Quoted, type TdxEvidence } from "./evidence.ts";
import { TcbStatus } from "./measurements.ts";

type IntelRoot = ConstructorParameters<typeof dcap.QuoteVerifier>[0];

const REGISTER_BYTES = 48;
const RUNTIME_EVENT = 0x08000001;
const RUNTIME_EVENT_BYTES = Uint8Array.of(1, 0, 0, 8);

const EventLog = z.array(
  z.object({
    imr: z.int(),
    event_type: z.int(),
    digest: z.string(),
    event: z.string(),
    event_payload: z.string(),
    version: z.int().optional(),
  }),
);
type Event = z.infer<typeof EventLog>[number];

/**
 * Throws unless the quote leads to Intel's root, which the library pins, by collateral that is valid
 * now. The library also refuses a revoked platform, and a TD that can be debugged, profiled or migrated.
 */
export function verifyTdx(
  { quote, collateral, event_log }: TdxEvidence,
  now: number,
  root?: IntelRoot,
): Quoted {
  if (!collateral) throw new Error("It has no collateral, and the provider has no pccs_url");
  const verifier = new dcap.QuoteVerifier(root);
  const { status, report } = verifier.verify(hexToBytes(bareHex(quote)), collateral, unixSeconds(now));
  const td = report.asTd10();
  if (!td) throw new Error("The quote is of an SGX enclave, and not of a TD");
  const rtmr3 = bytesToHex(td.rtMr3);
  const events = event_log ? replayed(EventLog.parse(JSON.parse(event_log)), rtmr3) : [];
  const composeHash = saidAtBoot(events, "compose-hash");
  const keyProvider = saidAtBoot(events, "key-provider");
  return {
    reportData: bytesToHex(td.reportData),
    measurements: {
      tee: "tdx",
      mrtd: bytesToHex(td.mrTd),
      rtmr0: bytesToHex(td.rtMr0),
      rtmr1: bytesToHex(td.rtMr1),
      rtmr2: bytesToHex(td.rtMr2),
      rtmr3,
      compose_hash: composeHash && bytesToHex(composeHash),
      key_provider: keyProvider && sha256Hex(keyProvider),
      mrconfigid: bytesToHex(td.mrConfigId),
      tcb_statuses: [TcbStatus.parse(status)],
    },
  };
}

/** What to ask a caching service for. Nothing of the quote has been verified yet. */
export function platformOf(quote: string): { fmspc: string; ca: string } {
  const parsed = dcap.Quote.parse(hexToBytes(bareHex(quote)));
  return { fmspc: bytesToHex(dcap.intel.getFmspc(parsed)).toUpperCase(), ca: dcap.intel.getCa(parsed) };
}

/** Under dstack, RTMR3 differs between instances of one application, and only its log names the application. */
function replayed(log: Event[], rtmr3: string): Event[] {
  const events = log.filter(({ imr }) => imr === 3);
  let register: Uint8Array = new Uint8Array(REGISTER_BYTES);
  for (const event of events) register = sha384(concatBytes(register, digestOf(event)));
  if (bytesToHex(register) !== rtmr3) throw new Error("The event log does not lead to the quote's RTMR3");
  return events;
}

/** An application can add events of any name once it runs. So the first must count, and none be hidden. */
function saidAtBoot(events: Event[], name: string): Uint8Array | undefined {
  const first = events.find(
    ({ event_type, event }) => event_type !== RUNTIME_EVENT || [name, "system-ready"].includes(event),
  );
  const isNamed = first?.event_type === RUNTIME_EVENT && first.event === name;
  return isNamed ? hexToBytes(bareHex(first.event_payload)) : undefined;
}

/** A runtime event's digest is worked out again, or its name and payload would be anyone's word. */
function digestOf({ event_type, digest, event, event_payload, version }: Event): Uint8Array {
  if (event_type !== RUNTIME_EVENT) return hexToBytes(bareHex(digest).padEnd(REGISTER_BYTES * 2, "0"));
  const payload = bareHex(event_payload);
  if (version === 2) return sha384(utf8ToBytes(canonicalJson({ name: event, payload, type: event_type })));
  // A colon would let one event be read as another, by moving the border between name and payload.
  if (/^(compose-hash|key-provider|system-ready):/.test(event))
    throw new Error("The event log has an ambiguous name");
  return sha384(concatBytes(RUNTIME_EVENT_BYTES, utf8ToBytes(`:${event}:`), hexToBytes(payload)));
}
