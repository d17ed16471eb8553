import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { ROUTES } from "../../functions/routes.ts";
import { schemaBreaks } from "./schema-breaks.ts";

export const SNAPSHOT = new URL("../fixtures/openapi.json", import.meta.url);

export const readSnapshot = () => JSON.parse(readFileSync(SNAPSHOT, "utf8"));

/** What `GET /openapi.json` answers. */
export const currentDocument = () =>
  JSON.parse(JSON.stringify(ROUTES.find(({ path }) => path === "/openapi.json").handle()));

/** One path a line, so that a diff shows which have changed. Indented, it would be twice the size. */
export function snapshotText({ paths, ...rest }) {
  const lines = Object.keys(paths)
    .sort()
    .map((path) => `${JSON.stringify(path)}:${JSON.stringify(paths[path])}`);
  return `${JSON.stringify(rest).slice(0, -1)},"paths":{\n${lines.join(",\n")}\n}}\n`;
}

/** A line for each change that could break a program written against `before`. An addition is none. */
export function breaksBetween(before, after) {
  const [old, now] = [before, after].map(operationsOf);
  return eachKept(
    old,
    now,
    (route) => `${route}: the route`,
    (was, is, route) => operationBreaks(was, is).map((words) => `${route}: ${words}`),
  );
}

/** By method and path, with each shared schema in place of its name. */
function operationsOf({ paths, components }) {
  const inline = (_key, value) => (value?.$ref ? components.schemas[value.$ref.split("/").at(-1)] : value);
  const entries = Object.entries(JSON.parse(JSON.stringify(paths), inline)).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
  );
  return Object.fromEntries(entries);
}

/** Reports each member that has gone, and compares the rest. */
function eachKept(old, now, nameOf, compare = () => []) {
  return Object.entries(old ?? {}).flatMap(([key, was]) =>
    now?.[key] ? compare(was, now[key], key) : [`${nameOf(key)} was removed`],
  );
}

function operationBreaks(old, now) {
  const isBodyNew = now.requestBody?.required && !old.requestBody?.required;
  return [
    ...securityBreaks(old.security, now.security),
    ...parameterBreaks(old.parameters, now.parameters),
    ...(isBodyNew ? ["a body is now required"] : []),
    ...contentBreaks(old.requestBody?.content, now.requestBody?.content, "request", "body"),
    ...eachKept(
      old.responses,
      now.responses,
      (status) => `the reply ${status}`,
      (was, is, status) => [
        ...eachKept(was.headers, is.headers, (name) => `the reply's header ${name}`),
        ...contentBreaks(was.content, is.content, "reply", status === "default" ? "error" : "reply"),
      ],
    ),
  ];
}

function securityBreaks(old, now) {
  if (now.length === 0) return [];
  if (old.length === 0) return ["it now needs credentials"];
  const lost = old.filter((way) => !now.some((kept) => isDeepStrictEqual(way, kept)));
  return lost.map((way) => `it no longer takes the credentials ${JSON.stringify(way)}`);
}

function parameterBreaks(...lists) {
  const [old, now] = lists.map((list) =>
    Object.fromEntries(list.map((one) => [`${one.in} ${one.name}`, one])),
  );
  const required = Object.keys(now).filter((name) => now[name].required && !old[name]?.required);
  return [
    ...eachKept(
      old,
      now,
      (name) => `${name}: the parameter`,
      (was, is, name) => schemaBreaks(was.schema, is.schema, "request", name),
    ),
    ...required.map((name) => `${name}: the parameter is now required`),
  ];
}

function contentBreaks(old, now, side, at) {
  return eachKept(
    old,
    now,
    (type) => `${at}: the media type ${type}`,
    (was, is) => schemaBreaks(was.schema, is.schema, side, at),
  );
}
