import { type ItemOf, publicApi } from "../../api/client.ts";
import { Check } from "../../ui/fields.tsx";
import { useLoad } from "../../ui/load.tsx";
import "./notices.css";

export type Kind = ItemOf<"GET /api/v1/notifications/types">;
export type NoticeType = Kind["type"];

export function useKinds() {
  return useLoad(async (signal) => (await publicApi("GET /api/v1/notifications/types", { signal })).data);
}

/** A checkbox for each type that can be sent out. */
export function TypeChecks(props: { legend: string; name: string; among: Kind[]; chosen: NoticeType[] }) {
  return (
    <fieldset>
      <legend>{props.legend}</legend>
      <div class="notices-types">
        {props.among
          .filter(({ channels }) => channels.some((channel) => channel !== "inbox"))
          .map(({ type, title }) => (
            <Check key={type} name={props.name} value={type} isOn={props.chosen.includes(type)}>
              {title}
            </Check>
          ))}
      </div>
    </fieldset>
  );
}

export function typesIn(fields: FormData, name: string): NoticeType[] {
  return fields.getAll(name) as NoticeType[];
}
