import type { ComponentChildren } from "preact";
import type { IncidentStatus } from "../../core/status/incidents.ts";
import type { DataOf } from "../api/client.ts";
import { Badge, type Tone } from "../ui/bits.tsx";
import { moment } from "../ui/format.ts";
import { SURFACE_NAMES } from "./words.ts";
import "./status.css";

type Incident = DataOf<"GET /api/v1/status">["incidents"][number];

const TONES: Record<IncidentStatus, Tone> = {
  suggested: "info",
  investigating: "bad",
  identified: "warn",
  monitoring: "warn",
  resolved: "good",
  dismissed: "plain",
};

export function IncidentCard({ of: incident, children }: { of: Incident; children?: ComponentChildren }) {
  const { title, status, impact, surfaces, started_at, updates } = incident;
  const affected = surfaces.map((surface) => SURFACE_NAMES[surface]).join(", ") || "All surfaces";
  return (
    <article class="card status-incident" aria-label={title}>
      <h3>
        {title} <Badge tone={TONES[status]}>{status}</Badge>
      </h3>
      <p class="faint small">
        {affected} · impact {impact} · since {moment(started_at)}
      </p>
      {updates.toReversed().map((update, index) => (
        <div key={index}>
          <small class="faint">
            {moment(update.at)} · {update.status}
          </small>
          <p class="status-message">{update.message}</p>
        </div>
      ))}
      {children}
    </article>
  );
}
