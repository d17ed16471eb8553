const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  // The pictures that a user attaches to a chat are never on a server.
  "img-src 'self' data: blob:",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With these two, the browser refuses to parse any string as HTML or to run one as script.
  "require-trusted-types-for 'script'",
  "trusted-types service-worker",
];

/** Sent with every page and asset of the site. */
export const PAGE_HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  // Otherwise a browser may look up the host of a link in a model's reply.
  "x-dns-prefetch-control": "off",
};
