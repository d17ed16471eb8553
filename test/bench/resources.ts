import { existsSync, readdirSync, readFileSync } from "node:fs";

const MS_A_TICK = 10;
const MB_A_PAGE = 4096 / 1024 / 1024;

/** The CPU time and resident memory of a process group. Null without Linux's /proc. */
export function resourcesOf(group) {
  if (group === undefined || !existsSync("/proc/self/stat")) return null;
  const total = { cpuMs: 0, workerdCpuMs: 0, memoryMb: 0, workerdMemoryMb: 0 };
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    const stat = readStat(pid);
    const fields = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .map(Number);
    if (fields[2] !== group) continue;
    const cpuMs = (fields[11] + fields[12]) * MS_A_TICK;
    const memoryMb = fields[21] * MB_A_PAGE;
    total.cpuMs += cpuMs;
    total.memoryMb += memoryMb;
    if (!stat.includes("(workerd)")) continue;
    total.workerdCpuMs += cpuMs;
    total.workerdMemoryMb += memoryMb;
  }
  return total;
}

function readStat(pid) {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    // The process has ended since it was listed.
    return "";
  }
}

/** The machine's CPU ticks so far: in all, and those that its host gave to other machines. */
export function machineTicks() {
  if (!existsSync("/proc/stat")) return { all: Number.NaN, stolen: Number.NaN };
  const ticks = readFileSync("/proc/stat", "utf8").split("\n")[0].split(/\s+/).slice(1, 9).map(Number);
  return { all: ticks.reduce((sum, count) => sum + count), stolen: ticks[7] };
}

/** The CPU time of the workerd that this process started, to the microsecond. Its JavaScript runs on the one thread that is read. */
export function ownWorkerdCpuMs() {
  if (!existsSync("/proc/self/schedstat")) return Number.NaN;
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").trim().split(" ");
  const pid = children.find((child) => readStat(child).includes("(workerd)"));
  return Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
}
