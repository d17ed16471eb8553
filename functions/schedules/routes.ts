import type { Route } from "../route.ts";
import { createSchedule } from "./create-schedule.ts";
import { deleteSchedule } from "./delete-schedule.ts";
import { editSchedule } from "./edit-schedule.ts";
import { getSchedule } from "./get-schedule.ts";
import { listRuns } from "./list-runs.ts";
import { listSchedules } from "./list-schedules.ts";
import { runSchedule } from "./run-schedule.ts";

export const scheduleRoutes: Route[] = [
  createSchedule,
  listSchedules,
  getSchedule,
  editSchedule,
  deleteSchedule,
  listRuns,
  runSchedule,
];
