import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { probeOf } from "./probe.ts";

/** Every marker starts with this, so one search finds them all. The rest says where it was put. */
export const STEM = `canary${randomBytes(6).toString("hex")}`;
export const marker = (place) => `${STEM}${place}`;

/** From the ranges for documentation. */
export const ADDRESSES = ["203.0.113.177", "2001:db8::c0de:77"];
const [V4, V6] = ADDRESSES;

/** All that a request's headers can say about who sent it. */
export const CALLER_HEADERS = {
  "cf-connecting-ip": V4,
  "cf-connecting-ipv6": V6,
  "true-client-ip": V4,
  "x-real-ip": V4,
  "x-forwarded-for": `${V4}, ${V6}`,
  forwarded: `for=${V4}`,
  "user-agent": marker("useragent"),
  cookie: `session=${marker("cookie")}`,
  "x-session-id": marker("session"),
};

/** A secret as it would appear in text, in hex, and at each of the three offsets in base64. */
function formsOf(secret) {
  const bytes = Buffer.from(secret);
  const shifted = [0, 1, 2].flatMap((skip) => {
    const aligned = bytes.subarray(skip, skip + Math.floor((bytes.length - skip) / 3) * 3);
    return [aligned.toString("base64"), aligned.toString("base64url")];
  });
  const utf16 = Buffer.from(secret, "utf16le").toString("latin1");
  return [secret, bytes.toString("hex"), utf16, ...shifted].map((form) => form.toLowerCase());
}

/** All that a gateway with the probe wrapper has kept or said, as text by place. */
export async function everythingKept(gateway) {
  const places = {
    logs: gateway.logs.join("\n"),
    // What was written and has since been deleted lives on in backups.
    "postgres: statements": gateway.db.statements.join("\n"),
  };
  const tables = await gateway.db.sql(`select format('%I.%I', table_schema, table_name) as name
    from information_schema.tables where table_schema not in ('pg_catalog', 'information_schema')`);
  for (const { name } of tables) {
    places[`postgres: ${name}`] = JSON.stringify(await gateway.db.sql(`select * from ${name}`));
  }

  const add = (place, text) => {
    places[place] = (places[place] ?? "") + text;
  };
  for (const object of probeOf(gateway).allObjects()) {
    add(`${object.binding}: key-value storage`, JSON.stringify(await object.keyValues()));
    for (const table of await object.tables()) {
      add(`${object.binding}: ${table}`, JSON.stringify(await object.sql(`select * from "${table}"`)));
    }
  }
  // The files still hold deleted rows, as the platform's restore points would, and the objects' names.
  const dir = join(gateway.dataDir, "objects");
  for (const path of readdirSync(dir, { recursive: true }).map((file) => join(dir, file))) {
    if (statSync(path).isFile()) add("object files", readFileSync(path, "latin1"));
  }
  return places;
}

/** The names of the places that hold any of these secrets, in any form. */
export function placesWith(places, secrets) {
  const forms = secrets.flatMap(formsOf);
  const holdsOne = (text) => forms.some((form) => text.includes(form));
  return Object.keys(places).filter((place) => holdsOne(places[place].toLowerCase()));
}
