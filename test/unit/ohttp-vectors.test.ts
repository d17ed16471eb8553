import { join } from "node:path";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT, readWranglerFile } from "../../cli/project.ts";
import { hasVectors, readVector } from "../support/vectors.ts";

describe.skipIf(!hasVectors)("the published examples, in workerd", () => {
  let workerd: Miniflare;
  beforeAll(async () => {
    const entryPoints = [join(ROOT, "test/support/ohttp-vectors-worker.ts")];
    const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
    const { compatibility_date: compatibilityDate, compatibility_flags: compatibilityFlags } =
      readWranglerFile();
    const modules = [{ type: "ESModule", path: "index.js", contents: outputFiles[0].text }];
    workerd = new Miniflare({
      modules,
      compatibilityDate,
      compatibilityFlags,
      host: "127.0.0.1",
      port: 0,
      cf: false,
    });
  });
  afterAll(() => workerd.dispose());
  const vector = (path) => JSON.parse(readVector(path));
  const run = async (example) =>
    (
      await workerd.dispatchFetch("http://localhost/", { method: "POST", body: JSON.stringify(example) })
    ).json();

  test("RFC 9458's exchange comes out byte for byte at both ends", async () => {
    const example = vector("ohttp/rfc9458-appendix-a.json");
    const { request, response, encapsulated_request, encapsulated_response } = example;
    expect(await run(example)).toEqual({
      request,
      response,
      encapsulated_response,
      ownRequest: encapsulated_request,
      ownRequestOpened: request,
    });
  });

  test("so does the chunked draft's, but that we cut a request elsewhere", async () => {
    const example = vector("ohttp/chunked-draft-08.json");
    const { request, response, encapsulated_response, encapsulated_request_parts: parts } = example;
    // The same header and key, then a final chunk whose first 12 bytes are those of the example's first chunk.
    const ownRequest = expect.stringMatching(`^${parts[0]}${parts[1]}00${parts[2].slice(2, 26)}`);
    expect(await run(example)).toEqual({
      request,
      response,
      encapsulated_response,
      ownRequest,
      ownRequestOpened: request,
    });
  });

  test("RFC 9292's four messages are read, and its request is written", async () => {
    const examples = vector("bhttp/rfc9292-section-5.json");
    const request = {
      method: "GET",
      scheme: "https",
      authority: "",
      path: "/hello.txt",
      fields: [
        ["user-agent", "curl/7.16.3 libcurl/7.16.3 OpenSSL/0.9.7l zlib/1.2.3"],
        ["host", "www.example.com"],
        ["accept-language", "en, mi"],
      ],
      content: "",
      written: examples[0].hex,
    };
    const printed = examples[2].http_message_as_printed.split("\r\n\r\n")[2].split("\r\n").slice(1);
    const fields = printed
      .map((line) => line.split(": "))
      .map(([name, value]) => [name.toLowerCase(), value]);
    expect(await Promise.all(examples.map(run))).toEqual([
      request,
      request,
      { status: 200, fields, content: "Hello World! My content includes a trailing CRLF.\r\n" },
      { status: 200, fields: [], content: "This content contains CRLF.\r\n" },
    ]);
  });
});
