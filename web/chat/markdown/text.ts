const SCHEMES = ["http:", "https:", "mailto:"];

/** Null for anything but a whole http, https or mailto address. */
export function safeHref(href: string): string | null {
  const url = URL.canParse(href) ? new URL(href) : null;
  return url && SCHEMES.includes(url.protocol) ? url.href : null;
}

/** The policy lets no string be parsed as HTML, so the browser cannot decode these. Any other stays as written. */
const NAMED = new Map(
  Object.entries({
    amp: "&",
    lt: "<",
    gt: ">",
    quot: '"',
    apos: "'",
    nbsp: "\u00a0",
    ndash: "–",
    mdash: "—",
    hellip: "…",
    copy: "©",
    times: "×",
    deg: "°",
    larr: "←",
    rarr: "→",
  }),
);

export function withoutEntities(text: string): string {
  return text.replace(/&(?:(\w{2,6})|#(\d{1,7}|x[\da-f]{1,6}));/gi, (entity, name, number) => {
    const point = Number(`0${number}`);
    return NAMED.get(name) ?? (point > 0 && point <= 0x10ffff ? String.fromCodePoint(point) : entity);
  });
}
