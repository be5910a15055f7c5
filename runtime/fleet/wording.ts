import { DAY, HOUR, MINUTE, SECOND } from "../store/time.js";

export const UNITS = { d: DAY, h: HOUR, m: MINUTE, s: SECOND } as const;

/** Rounded down, so that a window that is nearly full never reads as full. */
export function duration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => ms >= each) ?? ["s", SECOND];
  return `${Math.floor((Math.max(ms, 0) / size) * 10) / 10}${unit}`;
}

export function moment(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString();
}
