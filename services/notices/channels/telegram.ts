import { ERROR_STATUS, WaybillError } from "../../../core/errors.ts";
import { reachesTeam } from "../../../core/keys/grants.ts";
import { type Notice, TEST_TYPE } from "../../../core/notices/notice.ts";
import { ANY_COMMAND } from "../../../core/telegram/words.ts";
import { type Destination, deleteDestination } from "../../../db/queries/destinations.ts";
import { approvalMessages, findLink, type Link } from "../../../db/queries/telegram.ts";
import { decideAt } from "../../accounts/client.ts";
import type { Context } from "../../context.ts";
import { unseal } from "../../keyring/envelope.ts";
import { askApprover, isWaitingForReader, showEnd } from "../../telegram/approvals.ts";
import { Bot, type Failure } from "../../telegram/bot.ts";
import type { Chat } from "../../telegram/visit.ts";
import type { Sent } from "../channel.ts";
import { inWords } from "../inbox.ts";

const WITHHELD: Sent = { outcome: "withheld", httpStatus: null };

/** The user has blocked the bot, or deleted their account. */
const FORBIDDEN = 403;

/** Every link of an account has a delivery of each notice. Whether it may see that is asked here, at the last moment. */
export async function sendTelegram(
  ctx: Context,
  to: Destination,
  notice: Notice,
  signal: AbortSignal,
): Promise<Sent> {
  const link = await findLink(ctx.db, "id", to.id);
  if (!link || !ctx.config.TELEGRAM_BOT_TOKEN) return WITHHELD;
  const chatId = Number(unseal(ctx.config, { kind: "destination_target", id: to.id }, to.sealedTarget));
  try {
    return await tell({ ctx, bot: new Bot(ctx.config, signal), chatId }, link, notice);
  } catch (error) {
    if (!(error instanceof WaybillError) || ERROR_STATUS[error.problem.type] >= 500) throw error;
    if (error.problem.type === "invalid_api_key") await dropOrphan(ctx, link);
    return WITHHELD;
  }
}

async function tell(chat: Chat, link: Link, { type, teamId = null, data }: Notice): Promise<Sent> {
  const { ctx, bot, chatId } = chat;
  const standing = await decideAt(ctx, link.accountId, "linkStanding", link.actor);
  if (type === TEST_TYPE || !reachesTeam(standing, teamId)) return WITHHELD;
  const readApproval = () =>
    decideAt(ctx, link.accountId, "readApproval", String(data.approval_id), link.actor);

  if (type === "approval_requested" || type === "approval_reminder") {
    const approval = await readApproval();
    if (!isWaitingForReader(approval)) return WITHHELD;
    return sentOf(
      await askApprover(chat, link, approval, type === "approval_reminder" ? "Still waiting.\n" : ""),
    );
  }
  if (type === "approval_decided") {
    const messageIds = await approvalMessages(ctx.db, link.id, String(data.approval_id));
    return messageIds.length > 0
      ? sentOf(await showEnd(chat, link, await readApproval(), messageIds))
      : WITHHELD;
  }
  const [told] = await inWords(ctx, link, [{ type, data }]);
  const sent = await bot.say(chatId, { text: `${told?.title}\n${told?.summary}`, inert: ANY_COMMAND });
  return sentOf(sent.ok ? null : sent);
}

function sentOf(failure: Failure | null): Sent {
  if (!failure) return { outcome: "delivered", httpStatus: 200 };
  const { status, retryAfterMs } = failure;
  const outcome = status === null ? "unreachable" : status === FORBIDDEN ? "gone" : "refused";
  return { outcome, httpStatus: status, retryAfterMs };
}

/** A deleted key or member never comes back, so there is no reason to keep its Telegram id. */
function dropOrphan({ db }: Context, link: Link): Promise<void> {
  const about = { at: Date.now(), actor: "job:notice-deliveries", subject: link.id, teamId: link.teamId };
  return deleteDestination(db, link, { ...about, action: "telegram.unlinked", details: {} });
}
