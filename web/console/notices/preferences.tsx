import { useState } from "preact/hooks";
import type { BodyOf, DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Section } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { TimeZoneField } from "../../ui/fields.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { Failure, Loaded, useLoad } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";
import { type Kind, TypeChecks, typesIn, useKinds } from "./types.tsx";

type Edit = BodyOf<"PUT /api/v1/notifications/preferences">;
type Hours = DataOf<"GET /api/v1/notifications/preferences">["quiet_hours"];
type Channel = Kind["channels"][number];

const CHANNELS: Record<Channel, string> = { inbox: "Inbox", webhook: "Webhooks", telegram: "Telegram" };

export function Preferences() {
  const { api } = useSession();
  const kinds = useKinds();
  const load = useLoad(
    async (signal) => (await api("GET /api/v1/notifications/preferences", { signal })).data,
  );
  const [failure, setFailure] = useState<unknown>();
  const [isEditing, setEditing] = useState(false);
  const save = (body: Edit) => api("PUT /api/v1/notifications/preferences", { body });

  async function flip(box: HTMLInputElement, { type }: Kind, channel: Channel) {
    const isOn = box.checked;
    setFailure(undefined);
    await save({ types: { [type]: { [channel]: isOn } } }).catch((error) => {
      box.checked = !isOn;
      setFailure(error);
    });
  }

  return (
    <Loaded from={kinds}>
      {(among) => (
        <Loaded from={load}>
          {({ types, quiet_hours: hours }) => (
            <>
              <Section
                title="Quiet hours"
                actions={
                  <>
                    <ActionButton onClick={() => setEditing(true)}>Set quiet hours</ActionButton>
                    {hours && (
                      <ActionButton onClick={() => save({ quiet_hours: null }).then(load.reload)}>
                        Turn off
                      </ActionButton>
                    )}
                  </>
                }
              >
                <p class="card small">{hoursInWords(hours, among)}</p>
              </Section>
              <Section title="What goes where">
                {failure !== undefined && <Failure error={failure} />}
                <Table
                  label="Preferences"
                  rows={among}
                  keyOf={({ type }) => type}
                  columns={[
                    {
                      title: "Notice",
                      cell: ({ title, when }) => (
                        <>
                          {title}
                          <small>{when}</small>
                        </>
                      ),
                    },
                    ...(Object.keys(CHANNELS) as Channel[]).map((channel) => ({
                      title: CHANNELS[channel],
                      cell: (kind: Kind) =>
                        kind.channels.includes(channel) && (
                          <input
                            type="checkbox"
                            aria-label={`${kind.title}: ${CHANNELS[channel]}`}
                            defaultChecked={types[kind.type]?.[channel]}
                            onChange={(event) => flip(event.currentTarget, kind, channel)}
                          />
                        ),
                    })),
                  ]}
                />
              </Section>
              {isEditing && (
                <HoursDialog
                  of={hours}
                  among={among}
                  save={(quiet_hours) => save({ quiet_hours }).then(load.reload)}
                  onClose={() => setEditing(false)}
                />
              )}
            </>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function hoursInWords(hours: Hours, among: Kind[]): string {
  if (!hours)
    return "None are set. During quiet hours, webhooks and Telegram wait and the inbox goes on filling.";
  const urgent = among.filter(({ type }) => hours.except.includes(type)).map(({ title }) => title);
  const but = urgent.length > 0 ? ` These do not: ${urgent.join(", ")}.` : "";
  return `From ${hours.from} to ${hours.to}, ${hours.time_zone}, webhooks and Telegram wait.${but}`;
}

function HoursDialog(props: {
  of: Hours;
  among: Kind[];
  save(hours: Hours): Promise<void>;
  onClose(): void;
}) {
  const { of, among, onClose } = props;
  async function submit(fields: FormData) {
    const [from, to, time_zone] = [textOf(fields, "from"), textOf(fields, "to"), textOf(fields, "time_zone")];
    await props.save({ from, to, time_zone, except: typesIn(fields, "except") });
    onClose();
  }
  return (
    <Dialog title="Quiet hours" onClose={onClose}>
      <Form submit="Save" onSubmit={submit} onCancel={onClose}>
        <div class="fields">
          <Field label="From">
            <input name="from" type="time" required defaultValue={of?.from ?? "22:00"} />
          </Field>
          <Field label="Until">
            <input name="to" type="time" required defaultValue={of?.to ?? "07:00"} />
          </Field>
        </div>
        <TimeZoneField value={of?.time_zone} />
        <TypeChecks legend="Send these at any hour" name="except" among={among} chosen={of?.except ?? []} />
      </Form>
    </Dialog>
  );
}
