import { useSession } from "../api/session.tsx";
import { Empty, Facts } from "../ui/bits.tsx";
import { ActionButton } from "../ui/form.tsx";
import { count, moment } from "../ui/format.ts";
import { Loaded, useLoad } from "../ui/load.tsx";
import { Heading } from "../ui/page.tsx";

export function TelegramBot() {
  const { api } = useSession();
  const state = useLoad(async (signal) => (await api("GET /admin/telegram", { signal })).data);
  const register = () =>
    api("PUT /admin/telegram/webhook", { body: { origin: location.origin } }).then(state.reload);
  return (
    <>
      <Heading
        title="Telegram"
        lead="One bot serves every account. Register its webhook again after changing its token, or this site's address."
      >
        {state.value?.webhook && (
          <ActionButton class="primary" onClick={register}>
            Register the webhook
          </ActionButton>
        )}
      </Heading>
      <Loaded from={state}>
        {({ webhook }) =>
          webhook ? (
            <div class="card">
              <Facts
                of={{
                  Bot: webhook.bot ? `@${webhook.bot}` : "Unknown",
                  Webhook: webhook.url ?? "Not registered",
                  "Updates waiting": count(webhook.pending_updates),
                  "Last error": webhook.last_error
                    ? `${webhook.last_error.message} (${moment(webhook.last_error.at)})`
                    : "None",
                }}
              />
            </div>
          ) : (
            <Empty title="No bot is set up">
              Make one with Telegram's BotFather, and set its token as the secret{" "}
              <code>TELEGRAM_BOT_TOKEN</code>.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
