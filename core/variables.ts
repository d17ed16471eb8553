import { base64 } from "@scure/base";
import * as z from "zod";
import { CHAIN_VARIABLES, NAMING_A_CHAIN } from "./chain/variables.ts";
import { WaybillError } from "./errors.ts";
import type { Lifetimes } from "./inventory/declarations.ts";
import { firstFault } from "./json/validate.ts";
import { RuleList } from "./refunds/rules.ts";
import { MAX_ANSWER_S } from "./telegram/limits.ts";
import { DAY_MS, parseDuration } from "./time.ts";
import { KEY_NAME } from "./tlog/note.ts";
import { MAX_WITNESSES, parseWitnesses } from "./tlog/witnesses.ts";
import { Endpoint, HeaderList } from "./tracing/destination.ts";

const MIN_SECRET_LENGTH = 32;
const MIN_DISTINCT_CHARACTERS = 10;
const MAKE_ONE = "make one with `openssl rand -base64 32`";

const Secret = z
  .string({ error: `is not set; ${MAKE_ONE}` })
  .trim()
  .refine(
    (secret) => secret.length >= MIN_SECRET_LENGTH && new Set(secret).size >= MIN_DISTINCT_CHARACTERS,
    `is too weak: it needs ${MIN_SECRET_LENGTH} or more random characters; ${MAKE_ONE}`,
  );

const MIN_RETENTION_MS = DAY_MS;
const MAX_RETENTION_MS = 36_500 * DAY_MS;

/** In milliseconds, or null to keep. */
const Lifetime = z
  .string()
  .default("keep")
  .transform((text, context) => {
    if (/^\s*(keep)?\s*$/i.test(text)) return null;
    const ms = parseDuration(text);
    if (ms !== null && ms >= MIN_RETENTION_MS && ms <= MAX_RETENTION_MS) return ms;
    context.addIssue({
      code: "custom",
      message: 'must be "keep", or a duration from 24h to 100 years, such as 90d',
    });
    return z.NEVER;
  });

const Witnesses = z
  .string()
  .default("")
  .transform((text, context) => {
    try {
      return parseWitnesses(text);
    } catch {
      context.addIssue({
        code: "custom",
        message: `must list up to ${MAX_WITNESSES} witnesses' keys, of different names, as \`waybill witness key\` prints them; a URL may follow each`,
      });
      return z.NEVER;
    }
  });

/** Every P-256 SubjectPublicKeyInfo starts alike. */
const P256_KEY = /^MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE[A-Za-z0-9+/]{85}[AQgw]==$/;

/** A PEM file, with or without its line breaks. */
const P256Key = z
  .string()
  .transform((pem) => pem.replace(/-----(BEGIN|END) PUBLIC KEY-----|\\n|\s/g, ""))
  .pipe(z.string().regex(P256_KEY, "must be an ECDSA P-256 public key in PEM"))
  .transform((der) => base64.decode(der));

/** The Worker's secrets and variables. docs/configuration.md describes each. */
export const Variables = z.object({
  APP_SECRET: Secret,
  APP_SECRET_PREVIOUS: Secret.optional(),
  ADMIN_TOKEN: Secret,
  METRICS_TOKEN: Secret.optional(),
  DATABASE_URL: z
    .string({ error: "is not set" })
    .trim()
    .regex(
      /^postgres(ql)?:\/\/[^\s/]+@[^\s/]+\/\S+$/,
      "is not of the form postgres://user:password@host/database",
    ),
  DATABASE_HTTP_URL: z.url().optional(),
  JOURNAL_MAX_ENTRIES: z.coerce.number().int().positive().default(1_000_000),
  GENERATION_RETENTION: Lifetime,
  AUDIT_RETENTION: Lifetime,
  CACHE_TTL_S: z.coerce
    .number()
    .int()
    .min(0)
    .max(DAY_MS / 1000)
    .default(3600),
  UPSTASH_REDIS_REST_URL: z.url().optional(),
  UPSTASH_REDIS_REST_TOKEN: z.string().trim().min(1, "is empty").optional(),
  BATCH_DISCOUNT_BPS: z.coerce.number().int().min(0).max(10_000).default(0),
  LOG_ORIGIN: z
    .string()
    .trim()
    .max(200)
    .regex(KEY_NAME, "must be like gateway.example.com/tlog, with no space or plus")
    .optional(),
  LOG_WITNESSES: Witnesses,
  REKOR_URL: z.url().optional(),
  REKOR_PUBLIC_KEY: P256Key.optional(),
  OHTTP: z.stringbool().default(true),
  OHTTP_ADDRESS_RPM: z.coerce.number().int().positive().default(600),
  ONION_SECRET: Secret.optional(),
  BLIND_TOKENS: z.stringbool().default(true),
  SIGN_UPS_A_DAY: z.coerce.number().int().min(0).max(100).default(0),
  PUBLIC_RANKINGS: z.stringbool().default(false),
  OTEL_EXPORTER_OTLP_ENDPOINT: Endpoint.optional(),
  OTEL_EXPORTER_OTLP_HEADERS: HeaderList.optional(),
  TELEGRAM_BOT_TOKEN: z
    .string()
    .trim()
    .regex(/^\d+:[\w-]+$/, "must be as BotFather gave it: digits, a colon, and the secret")
    .optional(),
  TELEGRAM_API_URL: z.url({ protocol: /^https?$/ }).default("https://api.telegram.org"),
  TELEGRAM_ANSWER_S: z.coerce.number().int().min(1).max(MAX_ANSWER_S).default(MAX_ANSWER_S),
  MAKE_GOOD: RuleList,
  ...CHAIN_VARIABLES,
  SIMULATED_ATTESTATION: z.stringbool().default(false),
  ALLOW_LOOPBACK: z.stringbool().default(false),
  ON_CLOUDFLARE: z.stringbool().default(true),
});
export type Config = z.output<typeof Variables>;

const Checked = Variables.refine(({ APP_SECRET, ADMIN_TOKEN }) => APP_SECRET !== ADMIN_TOKEN, {
  path: ["ADMIN_TOKEN"],
  error: `must differ from APP_SECRET; ${MAKE_ONE}`,
})
  .refine((set) => Boolean(set.UPSTASH_REDIS_REST_URL) === Boolean(set.UPSTASH_REDIS_REST_TOKEN), {
    path: ["UPSTASH_REDIS_REST_URL"],
    error: "and UPSTASH_REDIS_REST_TOKEN go together; set both, or neither",
  })
  .refine((set) => Boolean(set.REKOR_URL) === Boolean(set.REKOR_PUBLIC_KEY), {
    path: ["REKOR_URL"],
    error: "and REKOR_PUBLIC_KEY go together; set both, or neither",
  })
  .refine((set) => new Set(NAMING_A_CHAIN.map((name) => set[name] === undefined)).size === 1, {
    path: ["CHAIN_RPC_URL"],
    error: "goes together with CHAIN_ID, CHAIN_TOKEN and CHAIN_TREASURY; set all four, or none",
  })
  .refine((set) => set.CHAIN_RELAY_KEY !== undefined || !(set.FACILITATOR || set.CHAIN_ANCHORS), {
    path: ["CHAIN_RELAY_KEY"],
    error: "is not set, and FACILITATOR and CHAIN_ANCHORS need it to pay their gas",
  });

/** Throws if a secret is missing or weak. The message names it and never quotes it. */
export function readConfig(env: object): Config {
  const result = Checked.safeParse(env);
  if (result.success) return result.data;
  const faults = result.error.issues.map((issue) => firstFault(new z.ZodError([issue])));
  const causes = faults.map(({ field, reason }) => `${field} ${reason}`).join(". ");
  throw new WaybillError({ type: "misconfigured", message: `This gateway is not set up: ${causes}.` });
}

export function lifetimesOf({ GENERATION_RETENTION, AUDIT_RETENTION }: Config): Lifetimes {
  return { GENERATION_RETENTION, AUDIT_RETENTION };
}
