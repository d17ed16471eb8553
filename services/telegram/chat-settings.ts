import { startOfDay } from "../../core/activity/days.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import type { Reply } from "../../core/telegram/buttons.ts";
import { MAX_LISTED } from "../../core/telegram/limits.ts";
import { quoted } from "../../core/text.ts";
import { deleteChat, saveChatKey, updateChat } from "../../db/queries/telegram.ts";
import { shipJournal } from "../accounts/client.ts";
import { catalogue } from "../catalogue/catalogue.ts";
import type { Context } from "../context.ts";
import { seal, unseal } from "../keyring/envelope.ts";
import { identify } from "../keys/api-keys.ts";
import { authorize } from "../keys/pass.ts";
import { deliverSoon } from "../notices/dispatch.ts";
import { checkModels } from "../shaping/check-models.ts";
import type { Visit } from "./visit.ts";

export const CHOOSE_A_MODEL = "Choose a model with /model and its name. /models lists them.";

/** A chat comes from no address, so a key with `allowed_ips` is refused. */
const bearerOf = (ctx: Context, key: string) => identify(ctx, key, () => null);

export async function keepKey({ ctx, person }: Visit, key: string): Promise<string> {
  const bearer = await bearerOf(ctx, key);
  const { accountId, keyHash } = bearer;
  const { settings } = await authorize(ctx, bearer, "call");
  await shipJournal(ctx, accountId);
  const at = Date.now();
  const sealedKey = seal(ctx.config, { kind: "telegram_key", id: person }, key);
  const event = { at, actor: keyHash, subject: keyHash, details: {}, teamId: settings.teamId };
  const chat = await saveChatKey(ctx.db, { person, sealedKey, usedOn: startOfDay(at) }, accountId, {
    ...event,
    action: "key.given_to_telegram",
  });
  deliverSoon(ctx, accountId);
  const next = chat?.model ? `Your messages go to ${chat.model}.` : CHOOSE_A_MODEL;
  return `The key ${quoted(settings.name || settings.label)} pays for this chat, until you send /forget. ${next}`;
}

/** The chat's model, and who pays. */
export async function openChat({ ctx, person }: Visit) {
  const { model, sealedKey } =
    (await updateChat(ctx.db, person, { usedOn: startOfDay(Date.now()) })) ??
    fail("invalid_api_key", "To talk to a model, send /key and an API key. /help lists the other commands.");
  return {
    model,
    bearer: await bearerOf(ctx, unseal(ctx.config, { kind: "telegram_key", id: person }, sealedKey)),
  };
}

export async function chooseModel(visit: Visit, name: string): Promise<Reply> {
  const { model, bearer } = await openChat(visit);
  if (name === "") return { text: model ? `Your messages go to ${model}.` : CHOOSE_A_MODEL };
  await checkModels(visit.ctx, bearer.accountId, [["model", name]]).catch((error) => {
    if (!(error instanceof WaybillError && error.problem.param === "model")) throw error;
    fail("model_not_found", `There is no model ${quoted(name)}. /models lists them.`);
  });
  await updateChat(visit.ctx.db, visit.person, { model: name });
  return { text: `Your messages go to ${name}.` };
}

export async function showModels({ ctx }: Visit, word: string): Promise<Reply> {
  const served = [...(await catalogue.get(ctx)).offers.keys()];
  const found = served.filter((id) => id.toLowerCase().includes(word.toLowerCase())).sort();
  if (found.length === 0)
    return { text: word ? `No model has ${quoted(word)} in its name.` : "No model is served." };
  const more =
    found.length > MAX_LISTED ? [`And ${found.length - MAX_LISTED} more. Add a word after /models.`] : [];
  return { text: [...found.slice(0, MAX_LISTED), ...more].join("\n") };
}

export async function forgetKey({ ctx, person }: Visit): Promise<Reply> {
  const wasKept = await deleteChat(ctx.db, person);
  return { text: wasKept ? "Your key and your choice of model are deleted." : "This chat has no key." };
}
