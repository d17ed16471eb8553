// The first match wins: Edge and Opera also say Chrome, Chrome also says Safari, and Android also says Linux.

const BROWSERS = Object.entries({
  Edge: /\bEdg(A|iOS)?\//,
  Opera: /\bOPR\//,
  Firefox: /\b(Firefox|FxiOS)\//,
  Chrome: /(Chrome|CriOS)\//,
  Safari: /\bSafari\//,
});

const SYSTEMS = Object.entries({
  Android: /\bAndroid\b/,
  iOS: /\b(iPhone|iPad)\b/,
  ChromeOS: /\bCrOS\b/,
  Windows: /\bWindows\b/,
  macOS: /\bMacintosh\b/,
  Linux: /\bLinux\b/,
});

/** Such as "Firefox on Linux". Every word is ours, so nothing of the header is kept. */
export function browserOf(userAgent = ""): string {
  const [browser, system] = [BROWSERS, SYSTEMS].map(
    (names) => names.find(([, sign]) => sign.test(userAgent))?.[0],
  );
  return `${browser ?? "A browser"}${system ? ` on ${system}` : ""}`;
}
