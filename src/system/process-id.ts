import { readFileSync } from "node:fs";

/** What tells a process from a later one with the same id: its boot, and its start within that. Known only on Linux. */
export function birthOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // proc_pid_stat(5): the start is field 22, and field 2 is a name in brackets that may hold spaces.
    const start = stat.slice(stat.lastIndexOf(")") + 2).split(" ")[22 - 3];
    return `${readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim()} ${start}`;
  } catch {
    return undefined;
  }
}

/** Whether a process of this machine is still there. */
export function isRunning(pid: number, birth?: string): boolean {
  if (birth !== undefined && (birthOf(pid) ?? birth) !== birth) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
