import { certificateRoutes } from "./certificates.ts";
import { decisionRoutes } from "./decisions.ts";
import { activity, events } from "./events.ts";
import { profileRoutes } from "./profiles.ts";
import { replay } from "./replay.ts";
import { trackRecordRoutes } from "./track-records.ts";

export const agentRecordRoutes = [
  events,
  activity,
  replay,
  ...decisionRoutes,
  ...certificateRoutes,
  ...trackRecordRoutes,
  ...profileRoutes,
];
