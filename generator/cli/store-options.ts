import { userInfo } from "node:os";
import { InvalidArgumentError, Option, type Command } from "commander";
import type { EvidenceOptions } from "../../runtime/fleet/coverage.js";
import { UNITS } from "../../runtime/fleet/wording.js";
import { own } from "../../runtime/json.js";

export type EvidenceFlags = { window?: number; grace?: number; maxGap?: number };

export function storeOption(): Option {
  return new Option("--store <path or URL>", "a SQLite file or a Redis URL").env("TOOLPIN_STORE");
}

export function addEvidenceOptions(command: Command): Command {
  return command
    .option("--window <time>", "idle time needed before each move (default: 30d)", parseTime)
    .option(
      "--grace <time>",
      "how long a silent process may still be serving (default: 1d)",
      parseTime,
    )
    .option(
      "--max-gap <time>",
      "a longer gap in reports starts the window again (default: 1h)",
      parseTime,
    );
}

export function evidenceOptions({ window, grace, maxGap }: EvidenceFlags): EvidenceOptions {
  return { windowMs: window, graceMs: grace, maxGapMs: maxGap };
}

function parseTime(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z])$/.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (own(UNITS, unit) ?? NaN));
  if (ms > 0) return ms;
  throw new InvalidArgumentError("Use a number above 0 and a unit: 30d, 12h, 15m or 90s.");
}

export function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return "unknown";
  }
}
