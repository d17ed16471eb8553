import { expect, onTestFinished } from "vitest";
import { eventually } from "../gateway.ts";
import { startAgent } from "./agent.ts";
import { seen, startSlack } from "./slack.ts";

export const RATED = ["Useful", "Not useful"];
export const ALERTMANAGER = { triggers: [{ preset: "alertmanager" }] };

let serial = 0;

/** What Alertmanager's default templates make, as Slack passes it on. */
export function alertOf(title, more = {}) {
  const title_link = "http://alertmanager.example:9093/#/alerts?receiver=slack";
  const color = title.startsWith("[RESOLVED]") ? "2eb886" : "a30200";
  return {
    username: "Alertmanager",
    attachments: [{ id: 1, color, title, title_link, fallback: `${title} | <${title_link}>`, ...more }],
  };
}

/** A workspace whose channel is bound to an agent: `settings.agent`, or else a scripted one that `options` describe. */
export async function bind(gateway, settings = {}, options = {}, whenFinished = onTestFinished) {
  const id = `courier-${++serial}`;
  const [slack, agent] = [await startSlack(), settings.agent ? null : await startAgent(options)];
  slack.appUrl = `${gateway.url}/courier/slack/${id}`;
  const connection = {
    platform: "slack",
    bot_token: slack.token,
    signing_secret: slack.secret,
    api_url: slack.url,
  };
  await gateway.admin.data("PUT", `/admin/courier/connections/${id}`, connection);
  const binding = { connection: id, channel: slack.channel, agent: agent?.spec, ...settings };
  const rebind = (change) =>
    gateway.admin.data("PUT", `/admin/courier/bindings/${id}`, { ...binding, ...change });
  await rebind({});
  whenFinished(async () => {
    await Promise.all([slack.close(), agent?.close()]);
    expect(slack.complaints).toEqual([]);
  });
  return {
    id,
    slack,
    agent,
    rebind,
    /** Waits until our posts in a thread are these, and gives them. */
    shows: (root, posts, timeout) =>
      eventually(() => {
        expect(slack.posts(root).map(seen)).toMatchObject(posts);
        return slack.posts(root);
      }, timeout),
    whispered: (user, text) =>
      eventually(() => expect(slack.whispers).toContainEqual({ user, text: expect.stringContaining(text) })),
  };
}

/** The operator's audit entries about a binding's threads, oldest first. */
export async function auditOf(gateway, binding) {
  const rows = await gateway.db.sql(
    "select action, actor, subject, details::text from audit where chain = 'operator' and details->>'binding' = $1 order by seq",
    binding,
  );
  return rows.map((row) => ({ ...row, details: JSON.parse(row.details) }));
}
