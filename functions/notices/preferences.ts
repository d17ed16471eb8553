import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { CHANNELS, type Choices, channelsOf, isWanted } from "../../core/notices/preferences.ts";
import { kindOf, NOTICE_TYPES } from "../../core/notices/types.ts";
import { TimeZone } from "../../core/schedules/cadence.ts";
import { readPreferences, writePreferences } from "../../db/queries/notice-preferences.ts";
import { shipJournal } from "../../services/accounts/client.ts";
import type { Context } from "../../services/context.ts";
import { deliverSoon } from "../../services/notices/dispatch.ts";
import { route } from "../route.ts";
import { NoticeType, NoticeTypes } from "./shapes.ts";

const PATH = "/api/v1/notifications/preferences";

const Time = z
  .string()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, "must be hours and minutes on a 24-hour clock, such as 22:00")
  .transform((time) => time.padStart(5, "0"));

const Switches = z.partialRecord(z.enum(CHANNELS), z.boolean());

const QuietHours = z
  .strictObject({
    from: Time,
    to: Time.describe("The first minute that is not quiet. It may be on the next day."),
    time_zone: TimeZone.default("UTC"),
    except: NoticeTypes.default([]).describe("The types that do not wait."),
  })
  .refine(({ from, to }) => from !== to, { path: ["to"], message: "must not be the same as from" });

const Edit = z.strictObject({
  types: z.partialRecord(NoticeType, Switches).optional().describe("What is left out stays as it is."),
  quiet_hours: QuietHours.nullable().optional().describe("They delay every channel but the inbox."),
});

const Reply = z.object({
  data: z.object({
    types: z.record(z.string(), Switches).describe("Every type, with each channel that it can use."),
    quiet_hours: z
      .object({ from: z.string(), to: z.string(), time_zone: z.string(), except: z.array(NoticeType) })
      .nullable(),
  }),
});

async function present({ db }: Context, accountId: string): Promise<z.input<typeof Reply>> {
  const { choices, quietHours: hours } = await readPreferences(db, accountId);
  const types = NOTICE_TYPES.map((type) => {
    const switches = channelsOf(type).map((channel) => [channel, isWanted(choices, type, channel)]);
    return [type, Object.fromEntries(switches)];
  });
  const quiet_hours = hours && {
    from: hours.from,
    to: hours.to,
    time_zone: hours.timeZone,
    except: hours.except,
  };
  return { data: { types: Object.fromEntries(types), quiet_hours } };
}

function choicesIn(types: z.output<typeof Edit>["types"] = {}): Choices {
  const choices: Choices = {};
  for (const type of NOTICE_TYPES) {
    for (const channel of CHANNELS) {
      const isOn = types[type]?.[channel];
      if (isOn === undefined) continue;
      const param = `types.${type}.${channel}`;
      if (!channelsOf(type).includes(channel))
        fail("invalid_request", `${param}: this type goes only to the inbox. Leave it out.`, { param });
      choices[`${type}.${channel}`] = isOn;
    }
  }
  return choices;
}

const getPreferences = route({
  method: "get",
  path: PATH,
  summary: "Read which notices go to which channels, and the quiet hours",
  access: "read_account",
  reply: Reply,
  handle: ({ ctx, caller }) => present(ctx, caller.accountId),
});

const putPreferences = route({
  method: "put",
  path: PATH,
  summary: "Change which notices go to which channels, or the quiet hours",
  access: "manage_account",
  reads: { body: { class: "setting", use: "Changes the preferences.", kept: "In notice_preferences." } },
  body: Edit,
  reply: Reply,
  async handle({ ctx, caller: { accountId, keyHash: actor }, body }) {
    const [choices, hours] = [choicesIn(body.types), body.quiet_hours];
    const changed = [...Object.keys(choices), ...(hours === undefined ? [] : ["quiet_hours"])];
    if (changed.length === 0) return present(ctx, accountId);
    const quietHours = hours && {
      from: hours.from,
      to: hours.to,
      timeZone: hours.time_zone,
      except: hours.except,
    };
    // What has happened so far is judged by the preferences of its time.
    await shipJournal(ctx, accountId);
    const event = { at: Date.now(), actor, subject: accountId, details: { changed } };
    await writePreferences(
      ctx.db,
      accountId,
      { choices, quietHours },
      { ...event, action: "notices.preferences_saved" },
    );
    deliverSoon(ctx, accountId);
    return present(ctx, accountId);
  },
});

const listTypes = route({
  method: "get",
  path: "/api/v1/notifications/types",
  summary: "List the types of notice",
  access: "public",
  reply: z.object({
    data: z.array(
      z.object({
        type: NoticeType,
        title: z.string(),
        when: z.string(),
        channels: z.array(z.enum(CHANNELS)),
        on_by_default: z.boolean(),
      }),
    ),
  }),
  handle: () => ({
    data: NOTICE_TYPES.map((type) => {
      const { title, when, isOptIn } = kindOf(type);
      return { type, title, when, channels: [...channelsOf(type)], on_by_default: !isOptIn };
    }),
  }),
});

export const preferenceRoutes = [listTypes, getPreferences, putPreferences];
