import { expect } from "vitest";
import { A_CENT, addAgent } from "./agents.ts";
import { eventually } from "./gateway.ts";
import { prefer, runJob } from "./notices.ts";
import { addMember, addTeam } from "./passkey.ts";

export const [CODES, LINKS] = ["/api/v1/telegram/codes", "/api/v1/telegram/links"];
const ASKS = { approval: { above_usd: 0 }, caps: { per_day_usd: 1 } };

export const texts = ({ got }) => got.map(({ text }) => text).join("\n");

export function useTeams(gateway) {
  /** Returns once every notice so far has been tried. With the clock ahead no alarm rings, so none would go by itself. */
  async function settled(account) {
    await account.data("GET", "/api/v1/inbox");
    await eventually(async () => {
      await runJob(gateway, "notice-deliveries");
      const untried = `select from notice_deliveries join notice_destinations on id = destination_id
      where account_id = $1 and status = 'pending' and attempts = 0`;
      expect(await gateway.db.sql(untried, account.id)).toEqual([]);
    });
  }

  /** An account with a team, and in it an agent that must ask. Security notices are off, to keep the chats short. */
  async function open() {
    const [account, { model }] = [await gateway.account(), await gateway.offer({ spec: A_CENT })];
    await prefer(account, { types: { security: { telegram: false } } });
    const team = await addTeam(account);
    const agent = await addAgent(account, ASKS, { name: "Night <b>shift</b>", team_id: team.id });
    return {
      account,
      model,
      team,
      agent,
      member: (role, name) => addMember(gateway, account, team, role, name),
    };
  }

  return { settled, open };
}
