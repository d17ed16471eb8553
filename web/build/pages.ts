export interface PageFile {
  file: string;
  title: string;
  description: string;
  /** More for its head. */
  head?: string[];
}

/** By folder. Each has a `main.tsx`, and is served at its file's name without the extension. */
export const PAGES: Record<string, PageFile> = {
  home: {
    file: "index.html",
    title: "Waybill",
    description: "An LLM gateway with caps that hold, exact bills and signed receipts. It keeps no prompt.",
  },
  models: {
    file: "models.html",
    title: "Models · Waybill",
    description: "The models that this gateway serves, with prices, lanes and health.",
  },
  verify: {
    file: "verify.html",
    title: "Verify · Waybill",
    description: "Check a receipt, a statement or a proof pack in your browser.",
  },
  status: {
    file: "status.html",
    title: "Status · Waybill",
    description: "This gateway's availability, latency and incidents.",
  },
  profile: {
    file: "profile.html",
    title: "An agent's profile · Waybill",
    description: "What an agent's owner has published, and what this gateway has signed of it.",
  },
  docs: { file: "docs.html", title: "API reference · Waybill", description: "Every route of this gateway." },
  console: { file: "console.html", title: "Console · Waybill", description: "Your balance, calls and keys." },
  operator: { file: "operator.html", title: "Operator · Waybill", description: "Run this gateway." },
  chat: {
    file: "chat.html",
    title: "Chat · Waybill",
    description: "Talk to any model, with a receipt for each reply.",
    head: [
      '<link rel="manifest" href="/chat.webmanifest">',
      '<link rel="apple-touch-icon" href="/icon-192.png">',
    ],
  },
};
