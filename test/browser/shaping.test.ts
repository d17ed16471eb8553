import { expect, onTestFinished, test } from "vitest";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { startCollector } from "../support/collector.ts";
import { button, openScreen, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { saying } from "../support/shaping.ts";

const gateway = useGateway({ variables: { ALLOW_LOOPBACK: "true" } });
const browser = useBrowser(gateway);

test("a route is edited without losing what the form lacks, and a preset is made, changed and rolled back", async () => {
  const [{ model, calls }, account] = [await gateway.offer(), await gateway.account()];
  const route = { models: [model], seed: 7, provider: { disclosure: { retention: 30 } } };
  await account.data("PUT", "/api/v1/routes/cheap", route);
  const page = await openScreen(browser, account.key, "Routes and presets");
  const dialog = page.getByRole("dialog");
  await button(page, "Edit @route/cheap").click();
  await dialog.getByLabel("No retention").check();
  await submit(page, "Save");
  const { config } = await account.data("GET", "/api/v1/routes/cheap");
  expect(config).toEqual({ ...route, provider: { ...route.provider, zdr: true } });

  await button(page, "New preset").click();
  await dialog.getByLabel("Name").fill("Support");
  await dialog.getByLabel("Models").fill(model);
  await dialog.getByLabel("Description").fill(HOSTILE);
  await dialog.getByLabel("System prompt").fill("Be brief.\nBe kind.");
  await dialog.getByLabel("Tools").fill("[{");
  await button(dialog, "Save").click();
  await dialog.getByText("Tools: this is not JSON").waitFor();
  await inspect(page, "preset-form");
  await dialog.getByLabel("Tools").fill("");
  await submit(page, "Save");
  await button(page, "Edit @preset/support").click();
  await dialog.getByLabel("System prompt").fill(HOSTILE);
  await submit(page, "Save");
  await page.getByText("Version 2").waitFor();
  await inspect(page, "saved");

  await button(page, "History @preset/support").click();
  await button(dialog, "Roll back to version 1").click();
  await dialog.getByText("@preset/support@3").waitFor();
  await inspect(page, "preset-history");
  await account.chat("@preset/support");
  expect(calls[0].body.messages[0].content).toBe("Be brief.\nBe kind.");
  await button(dialog, "Delete version 2").click();
  await button(dialog, "Delete version").click();
  await dialog.getByText("@preset/support@1").waitFor();
  await expect.poll(() => dialog.getByRole("article").count()).toBe(2);
});

test("a link names a key, whose aliases, guardrails and tracing are set, tried and removed", async () => {
  const [{ model, calls }, account] = [await gateway.offer(), await gateway.account()];
  const collector = await startCollector({ needs: { authorization: "Bearer a:b" } });
  onTestFinished(collector.close);
  const [key, other] = [await account.newKey({ name: HOSTILE }), await account.newKey()];
  const page = await openScreen(browser, account.key, "Key settings");
  await page.goto(`/console#/key-settings?key=${key.hash}`);
  const dialog = page.getByRole("dialog");

  await button(page, "Set up aliases and preferences").click();
  await dialog.getByLabel("Aliases", { exact: true }).fill(`fast = ${model}\n\n`);
  await dialog.getByLabel("Choice of provider").selectOption("price");
  await submit(page, "Save");
  await button(page, "Set up guardrails").click();
  await dialog.getByRole("group", { name: "In requests" }).getByLabel("Personal data").selectOption("redact");
  await dialog.getByLabel("US social security numbers").uncheck();
  await dialog.getByLabel("Denied phrases").fill(`blue heron\n${HOSTILE}`);
  await inspect(page, "guardrails-form");
  await submit(page, "Save");
  await button(page, "Set up tracing").click();
  await dialog.getByLabel("Endpoint").fill(collector.url);
  await dialog.getByLabel("Headers").fill("Authorization: Bearer a:b");
  await inspect(page, "tracing-form");
  await submit(page, "Save");
  await button(page, "Edit tracing").click();
  await dialog.getByLabel("Send prompts and answers too").check();
  await submit(page, "Save");
  await page.getByText("Sent", { exact: true }).waitFor();
  await button(page, "Send a test span").click();
  await page.getByText("The collector took it.").waitFor();
  await inspect(page, "key-settings");

  await key.chat("fast", saying("ada@example.org 078-05-1120"));
  expect(calls[0].body.messages[0].content).toBe("[redacted] 078-05-1120");
  expect((await key.chat("fast", saying("Blue Heron"))).status).toBe(400);
  await button(page, "Remove guardrails").click();
  await submit(page, "Remove");
  expect((await key.chat("fast", saying("Blue Heron"))).status).toBe(200);
  await page.getByLabel("Key", { exact: true }).selectOption(other.hash);
  await button(page, "Set up tracing").waitFor();
});
