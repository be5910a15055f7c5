// Finds the differences in an upstream tool that would break calls made in a published version.
import type { Contract } from "../../../../runtime/core/catalog.js";
import { own, type JsonObject } from "../../../../runtime/core/json.js";
import { quote } from "../../../../runtime/core/text.js";
import { modernise } from "../../../../runtime/schema/modernise.js";
import { describedUnitChange, type Described } from "../../../adapters/described-units.js";
import { fieldsAt, indexFields, unitChangeAt, type Roots } from "../../../adapters/field-index.js";
import { statedDefaults } from "../../../adapters/stated-default.js";
import { compareContracts } from "../../../analysis/diff/compare.js";

/** One sentence for each difference. Empty `breaks` means proved safe. */
export function compareWithUpstream(
  reviewed: Contract,
  upstream: Contract,
): { breaks: string[]; others: string[] } {
  const { findings } = compareContracts(reviewed, upstream);
  const messages = (isBreaking: boolean): string[] =>
    findings
      .filter(({ impact }) => (impact === "breaking") === isBreaking)
      .map(({ message }) => message);
  const [older, newer] = [described(reviewed), described(upstream)];
  const breaks = [
    ...messages(true),
    ...changesInWords({ source: older.input, target: newer.input }),
    ...changesInWords({ source: older.output ?? {}, target: newer.output ?? {} }),
    ...unitsInDescription(older, newer),
  ];
  return { breaks, others: messages(false) };
}

/** A schema does not show a unit, nor a default that only a description gives. */
function changesInWords(roots: Roots): string[] {
  return [...indexFields(roots.source)].flatMap(([name, [field]]) => {
    if (field === undefined) return [];
    const { path } = field;
    const units = unitChangeAt(roots, { from: path, to: path });
    if (units) return [`${quote(name)} was in ${units[0]}, and is now in ${units[1]}.`];
    if (!field.optional || field.default !== undefined) return [];
    const [was] = statedDefaults(field.description);
    const [is] = statedDefaults(fieldsAt(roots.target, path)[0]?.description ?? "");
    return was === undefined || is === undefined || was.toLowerCase() === is.toLowerCase()
      ? []
      : [`${quote(name)} was said to default to ${quote(was)}, and now to ${quote(is)}.`];
  });
}

function unitsInDescription(older: Described, newer: Described): string[] {
  return (["input", "output"] as const).flatMap((side) => {
    const roots = { source: older[side] ?? {}, target: newer[side] ?? {} };
    return [...indexFields(roots.source)].flatMap(([name, [field]]) => {
      const move = field && { from: field.path, to: field.path };
      if (move === undefined || unitChangeAt(roots, move)) return [];
      const units = describedUnitChange(older, newer, side, move);
      return units
        ? [
            `Going by the description, ${quote(name)} was in ${units[0]}, and is now in ${units[1]}.`,
          ]
        : [];
    });
  });
}

function described(contract: Contract): Described {
  const { input, output } = contract;
  return { contract, input: modernise(input), ...(output && { output: modernise(output) }) };
}

/** The value of each hint that promises a client something. MCP's default is the other one. */
const PROMISES = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** Hints that mean nothing for a tool that only reads. */
const ABOUT_WRITES = ["destructiveHint", "idempotentHint"];

/**
 * The promises that clients are shown and that the upstream no longer makes. With `mayBeSilent`, as
 * for a release from before the tool had annotations, only a contradiction counts.
 */
export function loosenedHints(
  reviewed: JsonObject | undefined,
  upstream: JsonObject | undefined,
  mayBeSilent: boolean,
): string[] {
  const onlyReads = own(upstream, "readOnlyHint") === true;
  return Object.entries(PROMISES).flatMap(([hint, promise]) => {
    const now = own(upstream, hint) ?? undefined;
    const holds =
      own(reviewed, hint) !== promise ||
      now === promise ||
      (now === undefined && mayBeSilent) ||
      (onlyReads && ABOUT_WRITES.includes(hint));
    if (holds) return [];
    return [`${hint} was ${promise}, and is now ${now === undefined ? "not set" : quote(now)}.`];
  });
}

/** Only this direction counts: revision 2026-07-28 lists no `execution`, so its absence says nothing. */
export function newlyNeedsTask(
  reviewed: JsonObject | undefined,
  upstream: JsonObject | undefined,
): string[] {
  const [was, is] = [reviewed, upstream].map(
    (execution) => own(execution, "taskSupport") === "required",
  );
  return is && !was ? ["The tool can now be called only as a task."] : [];
}
