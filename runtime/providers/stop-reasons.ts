import { PROVIDERS } from "./formats/index.js";
import { reasonOtherThan } from "./replies/dialect.js";

const NORMAL_ENDS = Object.values(PROVIDERS).flatMap(({ dialect }) => dialect.normalEnds ?? []);

/**
 * The rule of `respond`, for a framework that does not say which provider it called: the reason,
 * unless it is some provider's word for a normal end. `null` is that of an unfinished stream.
 */
export function earlyStopReason(reason: string | null | undefined): string | undefined {
  return reasonOtherThan(NORMAL_ENDS, reason);
}
