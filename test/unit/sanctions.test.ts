import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SdnReader } from "../../core/sanctions/sdn.ts";
import { downloadList } from "../../services/sanctions/download.ts";
import { cutAnywhere, forAll } from "../support/random.ts";
import { currency, listing, sdnXml } from "../support/sanctions.ts";

const [A, B, C] = ["a", "b", "c"].map((digit) => `0x${digit.repeat(40)}`);
const CLEAN = sdnXml([
  [
    currency(`0x${"aA".repeat(20)}`),
    currency(A, "USDT"),
    currency("1BoatSLRHtKNngkdXEeobR76b53LETtpyT", "XBT"),
  ],
  [["Passport", C], currency(B, "ARB"), currency(`0x${"d".repeat(64)}`, "SUI")],
  [],
]);
const READ = { publishedAt: Date.UTC(2025, 0, 2), wallets: [A, B], ignored: 2 };

function readPieces(pieces) {
  const reader = new SdnReader();
  for (const piece of pieces) {
    const fault = reader.write(piece);
    if (fault) return fault;
  }
  return reader.end();
}
const read = (text) => readPieces([Buffer.from(text)]);

describe("the list", () => {
  test.each([
    ["as published", CLEAN],
    ["with a BOM, CRLF and blank lines", `\ufeff${CLEAN.replaceAll("\n", "\r\n\r\n")}\r\n`],
    ["on one line", CLEAN.replace(/>\s+</g, "><")],
    ["with a prefix on each name", CLEAN.replace(/<(\/?)(?=\w)/g, "<$1sdn:")],
    ["with another spelling of its date", CLEAN.replace("01/02/2025", " 1/2/2025 ")],
    ["with an ISO date", CLEAN.replace("01/02/2025", "2025-01-02")],
    ["with CDATA", CLEAN.replace(B, `<![CDATA[ ${B} ]]>`)],
    ["with character references", CLEAN.replace(B, `&#48;&#x78;${B.slice(2)}`)],
    ["with a comment that looks like an entry", CLEAN.replace("<sdnEntry>", "<!-- <sdnEntry> --><sdnEntry>")],
    ["with > in an attribute", CLEAN.replace("<idList>", `<idList note='a > "b"'>`)],
  ])("gives its 0x addresses under any ticker, %s", (_, text) => expect(read(text)).toEqual(READ));

  test.each([
    ["empty", ""],
    ["empty", sdnXml([])],
    ["empty", sdnXml([[["Passport", A]]])],
    ["miscounted", listing([A], { count: 2 })],
    ["undated", listing([A], { date: "02/30/2025" })],
    ["undated", "<Error><Code>NoSuchKey</Code></Error>"],
    ["malformed", CLEAN.replace("</idList>", "")],
    ["malformed", CLEAN + CLEAN],
    ["malformed", "<a>".repeat(33)],
    ["malformed", `<sdnList>${"x".repeat(70_000)}`],
    ["incomplete", `<!DOCTYPE a [<!ENTITY b "c">]>${CLEAN}`],
  ])("is refused as %s (%#)", (fault, text) => expect(read(text)).toBe(fault));

  test("is refused wherever it is cut", () => {
    for (let end = 1; end < CLEAN.length; end++) expect(read(CLEAN.slice(0, end))).toBe("incomplete");
  });

  test("gives the wallets that were written, in any pieces", () => {
    const wallet = fc.stringMatching(/^0x[0-9a-fA-F]{40}$/);
    forAll(
      [fc.array(wallet, { minLength: 1 }), fc.nat(), fc.integer({ min: 1, max: 500 })],
      (wallets, seed, cuts) => {
        const { wallets: found } = readPieces(cutAnywhere(Buffer.from(listing(wallets)), seed, cuts));
        expect(found).toEqual([...new Set(wallets.map((one) => one.toLowerCase()))]);
      },
    );
  });

  test("gives one result in any pieces, however it is damaged", () => {
    const stray = fc.constantFrom(
      "",
      "<",
      ">",
      '"',
      "<!--",
      "-->",
      "<![CDATA[",
      "]]>",
      "<?",
      "&#48;",
      "<a/>",
      "</id>",
      "é",
    );
    const damage = fc.array(fc.tuple(fc.nat(CLEAN.length), fc.nat(3), stray), { maxLength: 3 });
    forAll([damage, fc.nat(), fc.integer({ min: 1, max: 500 })], (edits, seed, cuts) => {
      let text = CLEAN;
      for (const [at, length, put] of edits) text = text.slice(0, at) + put + text.slice(at + length);
      expect(readPieces(cutAnywhere(Buffer.from(text), seed, cuts))).toEqual(read(text));
    });
  });
});

describe("a download", () => {
  const FIRST = "https://list.example/SDN.XML";
  const to = (location) => new Response(null, { status: 302, headers: location ? { location } : {} });

  async function download(answer) {
    const asked = [];
    const transport = async (url) => answer(asked.push(url));
    const config = { SANCTIONS_URL: FIRST, ALLOW_LOOPBACK: false, ON_CLOUDFLARE: false };
    return { outcome: await downloadList(config, transport), asked };
  }

  test("follows redirects, relative or to another public host", async () => {
    const answers = [to("/moved"), to("https://store.example/signed"), new Response(CLEAN)];
    expect(await download((turn) => answers[turn - 1])).toMatchObject({
      outcome: READ,
      asked: [FIRST, "https://list.example/moved", "https://store.example/signed"],
    });
  });

  test("gives up after five", async () => {
    expect(await download(() => to(FIRST))).toEqual({ outcome: "bad_redirect", asked: Array(6).fill(FIRST) });
  });

  test.each(["http://list.example/SDN.XML", "https://10.0.0.1/", "https://localhost/", null])(
    "does not follow one to %s",
    async (location) => {
      expect(await download(() => to(location))).toEqual({ outcome: "bad_redirect", asked: [FIRST] });
    },
  );

  test("says that a host could not be reached", async () => {
    expect((await download(() => Promise.reject(new TypeError("lost")))).outcome).toBe("unreachable");
  });
});
