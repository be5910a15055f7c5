// Which differences between two states of one published file toolpin's own commands can make.
import { canonicalJson, own, sameJson } from "../../../runtime/core/json.js";
import { listed } from "../../../runtime/core/text.js";
import {
  isSaved,
  isTombstone,
  type Fixture,
  type PublishedEntry,
  type PublishedVersion,
  type StepRecord,
} from "../../project/published-file.js";

const SIDES = ["calls", "results"] as const;

/** How `after` rewrites history. Pruning, and updating fixtures, do not. */
export function describeRewrite(before: PublishedEntry, after: PublishedEntry): string | undefined {
  if (isTombstone(before) && !isTombstone(after)) return "it was pruned, and is now served again";
  if (before.hash !== after.hash) return "its contract changed";
  if (before.major !== after.major) {
    return `its major version changed from ${before.major} to ${after.major}`;
  }
  if (isTombstone(before) || isTombstone(after)) return undefined;
  if (JSON.stringify(before.contract) !== JSON.stringify(after.contract)) {
    return "the order of its keywords changed, and with it the bytes that a model is sent";
  }
  if (before.impact !== after.impact) {
    return `its label changed from ${before.impact ?? "none"} to ${after.impact ?? "none"}`;
  }
  const lost = missingFrom(after, before).find((fixture) => !isSaved(fixture));
  return lost && `its frozen fixture "${lost.name}" is gone`;
}

/** What `publish --update-fixtures` did between the two, in words. A first record is no change. */
export function recordsChanged(before: PublishedEntry, after: PublishedEntry): string | undefined {
  if (isTombstone(before) || isTombstone(after)) return undefined;
  const changed = before.records.flatMap((record) => {
    const now = after.records.find(({ from }) => sameJson(from, record.from));
    return now === undefined ? [] : changedOutcomes(record, now);
  });
  const parts = Object.entries({
    "recorded results changed for": changed,
    added: missingFrom(before, after).map(({ name }) => name),
    removed: missingFrom(after, before).map(({ name }) => name),
  }).filter(([, names]) => names.length > 0);
  const quoted = (name: string): string => JSON.stringify(name);
  const phrases = parts.map(([verb, names]) => `${verb} ${listed(names.map(quoted), 3)}`);
  return phrases.join("; ") || undefined;
}

function changedOutcomes(before: StepRecord, after: StepRecord): string[] {
  if (before.unchanged) return SIDES.flatMap((side) => Object.keys(after[side]));
  return SIDES.flatMap((side) =>
    Object.entries(before[side])
      .filter(([name, outcome]) => !sameJson(outcome, own(after[side], name)))
      .map(([name]) => name),
  );
}

/** The fixtures of `other` that `version` lacks. */
function missingFrom(version: PublishedVersion, other: PublishedVersion): Fixture[] {
  return SIDES.flatMap((side) => {
    const held = new Set(version.fixtures[side].map(({ value }) => canonicalJson(value)));
    return other.fixtures[side].filter(({ value }) => !held.has(canonicalJson(value)));
  });
}
