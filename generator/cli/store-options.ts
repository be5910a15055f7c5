import { userInfo } from "node:os";
import { InvalidArgumentError, Option, type Command } from "commander";
import { own } from "../../runtime/core/json.js";
import { DAY, duration, UNITS } from "../../runtime/core/time.js";
import type { EvidenceOptions } from "../../runtime/operations/fleet/index.js";
import { LONGEST_GRACE } from "../../runtime/store/index.js";

export type EvidenceFlags = { window?: number; grace?: number; maxGap?: number };

export function storeOption(): Option {
  return new Option("--store <path or URL>", "a SQLite file or a Redis URL").env("TOOLPIN_STORE");
}

export function addEvidenceOptions(command: Command): Command {
  return command
    .option("--window <time>", "idle time needed before each move (default: 30d)", upTo(3650 * DAY))
    .option(
      "--grace <time>",
      "how long a process that died or went silent blocks moves (default: the window)",
      upTo(LONGEST_GRACE),
    )
    .option(
      "--max-gap <time>",
      "a longer gap in reports starts the window again (default: 1h)",
      upTo(3650 * DAY),
    );
}

export function evidenceOptions({ window, grace, maxGap }: EvidenceFlags): EvidenceOptions {
  return { windowMs: window, graceMs: grace, maxGapMs: maxGap };
}

function upTo(most: number): (text: string) => number {
  return (text) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z])$/.exec(text.trim()) ?? [];
    const ms = Math.round(Number(amount) * (own(UNITS, unit) ?? NaN));
    if (ms > 0 && ms <= most) return ms;
    throw new InvalidArgumentError(
      `Use a time above 0 and up to ${duration(most)}, with a unit: 30d, 12h, 15m or 90s.`,
    );
  };
}

export function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return "unknown";
  }
}
