import { mkdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";

const WIDTHS = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } };

/** Markup that would run or fetch something, if a page took it for anything but text. */
export const HOSTILE = '<img src="/planted" onerror="alert(1)"><a href="javascript:alert(2)">x</a>';

/**
 * One Chromium for a test file. A test fails if any of its pages asks another origin for anything, breaks the
 * Content-Security-Policy, throws, or opens an alert.
 */
export function useBrowser(gateway, launchOptions = {}) {
  let browser = null;
  const contexts = [];
  const faults = [];
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      // Whatever a page does, nothing leaves this machine.
      args: [
        "--host-resolver-rules=MAP localhost 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
      ...launchOptions,
    });
  });
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return {
    /** For a test of the guards themselves, which must take out what it expects. */
    faults,

    /** A page in a browser profile of its own. `path` may be a sign-in link, such as `/console#key=…`. */
    async open(path, { origin = gateway.url, ...options } = {}) {
      const context = await browser.newContext({
        baseURL: origin,
        viewport: WIDTHS.desktop,
        locale: "en-US",
        timezoneId: "UTC",
        permissions: ["clipboard-read", "clipboard-write"],
        ...options,
      });
      contexts.push(context);
      context.setDefaultTimeout(20_000);
      await watch(context, origin, faults);
      const page = await context.newPage();
      await page.goto(path);
      return page;
    },
  };
}

async function watch(context, origin, faults) {
  context.on("request", (request) => {
    const url = new URL(request.url());
    const isForeign = url.protocol !== "data:" && url.origin !== origin;
    if (isForeign || url.pathname === "/planted") faults.push(`asked for ${url}`);
  });
  context.on("weberror", (error) => faults.push(`threw ${error.error().stack}`));
  context.on("dialog", (dialog) => {
    if (dialog.type() !== "beforeunload") faults.push(`opened a dialog: ${dialog.message()}`);
    return dialog.accept();
  });
  await context.exposeFunction("reportViolation", (what) => faults.push(`broke the policy: ${what}`));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      window.reportViolation(`${event.violatedDirective} ${event.blockedURI} ${event.sourceFile}`),
    ),
  );
}

/**
 * Checks what is on the page now, in light at desktop width and in dark at phone width: axe finds nothing
 * serious, and nothing sticks out sideways. With SCREENSHOTS=DIR, it saves a picture of each.
 */
export async function inspect(page, name) {
  await page.waitForFunction(() => !document.querySelector(".loading"));
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of [
    ["phone", "dark"],
    ["desktop", "light"],
  ]) {
    await page.setViewportSize(WIDTHS[width]);
    await page.emulateMedia({ colorScheme });
    // Two frames, so that whatever watches its own size has been drawn again.
    await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
    if (process.env.SCREENSHOTS) {
      mkdirSync(process.env.SCREENSHOTS, { recursive: true });
      const fullPage = (await page.locator("dialog[open]").count()) === 0;
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`), fullPage });
    }
    expect(await seriousFindings(page), `axe on ${name} at ${width} width`).toEqual([]);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect(overflow, `pixels that stick out of ${name} at ${width} width`).toBeLessThanOrEqual(0);
  }
}

async function seriousFindings(page) {
  const { violations } = await page.evaluate(() =>
    window.axe.run({ resultTypes: ["violations"], preload: false }),
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map(({ target, failureSummary }) => `${id}: ${target}: ${failureSummary}`),
    );
}

/** Presses Tab until the element has the focus, as someone without a mouse must. */
export async function tabTo(page, locator) {
  await locator.waitFor();
  for (let presses = 0; presses < 200; presses++) {
    if (await locator.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab never reaches ${locator}`);
}

/** The file that a click saves. */
export async function saved(page, locator) {
  const [download] = await Promise.all([page.waitForEvent("download"), locator.click()]);
  const bytes = await readFile(await download.path());
  return { name: download.suggestedFilename(), bytes, text: bytes.toString("utf8") };
}
