import { Badge } from "../ui/bits.tsx";
import type { Model } from "./filter.ts";

export function Lanes({ lanes }: Pick<Model, "lanes">) {
  return (
    <span class="row models-lanes">
      {lanes.map((lane) => (
        <Badge key={lane} tone={lane === "public" ? "plain" : "info"}>
          {lane}
        </Badge>
      ))}
    </span>
  );
}

export function Health({ of }: { of: { status: "up" | "down" }[] }) {
  const up = of.filter(({ status }) => status === "up").length;
  if (up === 0) return <Badge tone="bad">Down</Badge>;
  return up === of.length ? (
    <Badge tone="good">Up</Badge>
  ) : (
    <Badge tone="warn">{`${up} of ${of.length} up`}</Badge>
  );
}
