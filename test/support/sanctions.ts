import { listen } from "../../cli/local/http.ts";

export const currency = (number, ticker = "ETH") => [`Digital Currency Address - ${ticker}`, number];

/** A list in the layout of OFAC's SDN.XML. Each entry is its ids, as pairs of a type and a number. */
export function sdnXml(entries, { date = "01/02/2025", count = entries.length } = {}) {
  const idOf = ([type, number], at) => `
      <id>
        <uid>${at}</uid>
        <idType>${type}</idType>
        <idNumber>${number}</idNumber>
      </id>`;
  const entryOf = (ids, at) => `
  <sdnEntry>
    <uid>${at}</uid>
    <lastName>LISTED-NAME Ñ &amp; 名</lastName>
    <sdnType>Entity</sdnType>
    <remarks />
    <idList>${ids.map(idOf).join("")}
    </idList>
  </sdnEntry>`;
  return `<?xml version="1.0" standalone="yes"?>
<sdnList xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns="https://sanctionslistservice.ofac.treas.gov/api/PublicationPreview/exports/XML">
  <publshInformation>
    <Publish_Date>${date}</Publish_Date>
    <Record_Count>${count}</Record_Count>
  </publshInformation>${entries.map(entryOf).join("")}
</sdnList>`;
}

export const listing = (wallets, options) =>
  sdnXml(
    wallets.map((wallet) => [currency(wallet)]),
    options,
  );

/** As OFAC does, it wants a User-Agent and redirects to a signed link on another host. `file` is text, or a handler. */
export async function startOfac() {
  const ofac = { file: "", requests: 0 };
  const store = await listen((request, response) => {
    if (request.url !== "/SDN.XML?signature=a%2Fb") return void response.writeHead(403).end();
    if (typeof ofac.file === "function") return ofac.file(response);
    response.writeHead(200, { "content-type": "text/xml" }).end(ofac.file);
  });
  const front = await listen((request, response) => {
    ofac.requests++;
    if (!request.headers["user-agent"]) return void response.writeHead(403).end();
    response.writeHead(302, { location: `${store.url}/SDN.XML?signature=a%2Fb` }).end();
  });
  const variables = { SANCTIONS_URL: `${front.url}/SDN.XML`, ALLOW_LOOPBACK: "true" };
  return Object.assign(ofac, { variables, close: () => Promise.all([front.close(), store.close()]) });
}
