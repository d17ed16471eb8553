interface RequestUrls {
  events_url: string;
  interactions_url: string;
}

/** For a connection that is not saved yet: its app must exist first, to have a token. */
export function urlsOf(id: string): RequestUrls {
  const base = `${location.origin}/courier/slack/${encodeURIComponent(id)}`;
  return { events_url: `${base}/events`, interactions_url: `${base}/interactions` };
}

/** The same as in docs/courier.md. */
export function manifestOf({ events_url, interactions_url }: RequestUrls): string {
  return `display_information:
  name: Waybill
features:
  bot_user:
    display_name: waybill
oauth_config:
  scopes:
    bot: [app_mentions:read, channels:history, channels:read, groups:history, groups:read, chat:write, reactions:write, users:read]
settings:
  event_subscriptions:
    request_url: ${events_url}
    bot_events: [app_mention, message.channels, message.groups]
  interactivity:
    is_enabled: true
    request_url: ${interactions_url}
`;
}
