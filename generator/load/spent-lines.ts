// A line that a published step has used is spent. It may stay in the source, and never applies again.
import type { Change } from "../../runtime/core/changes.js";
import { canonicalJson, sameJson } from "../../runtime/core/json.js";
import { formatPath, parsePath, startsWith, type Path } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { indexFields } from "../adapters/field-index.js";
import { assertionText } from "../adapters/shapes.js";
import type { Version } from "../project/model.js";
import {
  isTombstone,
  type DeclaredStep,
  type Line,
  type PublishedEntry,
} from "../project/published-file.js";
import { changeCall } from "../support/change-call.js";
import { valueLiteral } from "../support/code.js";
import type { Problem } from "../support/problem.js";
import { describeStepEdit, STEP_EDITED } from "./step-edits.js";

/** A split is the same line whichever version of each tool it names. */
export function linesOf(step: DeclaredStep = {}): Line[] {
  const { changes = [], impact, adapter, splits_into, ids = {} } = step;
  const values = { impact, adapter, splitsInto: splits_into?.map(({ tool }) => tool).toSorted() };
  const keys = (["impact", "adapter", "splitsInto"] as const).flatMap((key): Line[] => {
    const [value, id] = [values[key], ids[key]];
    return value === undefined ? [] : [{ key, value, ...(id !== undefined && { id }) }];
  });
  return [...changes, ...keys];
}

export class SpentLines {
  private readonly all: Set<string>;
  /** Those that stood in the source when it was last published, where its file says. */
  private readonly standing: Set<string> | undefined;

  /** `more` holds the lines of a draft that comes after `history`. */
  constructor(
    private readonly history: readonly PublishedEntry[],
    more: Line[] = [],
  ) {
    const textsOf = (entry: PublishedEntry): string[] =>
      [...linesOf(entry.step), ...(isTombstone(entry) ? [] : (entry.spent ?? []))].map(
        canonicalJson,
      );
    const later = more.map(canonicalJson);
    this.all = new Set([...history.flatMap(textsOf), ...later]);
    const newest = history.at(-1);
    const isKnown = newest !== undefined && !isTombstone(newest) && newest.spent !== undefined;
    this.standing = isKnown ? new Set([...textsOf(newest), ...later]) : undefined;
  }

  get isEmpty(): boolean {
    return this.all.size === 0;
  }

  has(line: Line): boolean {
    return this.all.has(canonicalJson(line));
  }

  /** The used line that `change` seems to be an edit of: one about the same field, which is not `present`. */
  alteredInto(
    change: Change,
    present: readonly Change[],
  ): { version: number; used: Change } | undefined {
    const subject = (one: Change): string =>
      canonicalJson([
        one.kind,
        one.side,
        one.kind === "renamed" ? one.from : one.path,
        one.id ?? null,
      ]);
    return this.history
      .flatMap(({ version, step }) => (step?.changes ?? []).map((used) => ({ version, used })))
      .findLast(
        ({ used }) =>
          subject(used) === subject(change) && !present.some((one) => sameJson(one, used)),
      );
  }

  /** A spent line that was deleted, and is written again, is probably meant to apply again. */
  hasReturned(line: Line): boolean {
    return this.has(line) && this.standing?.has(canonicalJson(line)) === false;
  }
}

/** Whether one of `fresh` is `change` with a new id, which settles that the step applies it again. */
export function isRepeatedIn(fresh: readonly Change[], change: Change): boolean {
  const withoutId = (one: Change): string => canonicalJson({ ...one, id: null });
  return fresh.some((one) => withoutId(one) === withoutId(change));
}

export function lineCode(line: Line): string {
  if ("kind" in line) return changeCall(line);
  return line.key === "splitsInto" ? line.key : `${line.key}: ${valueLiteral(line.value)}`;
}

/** The question about a spent line that may be meant for the next step. `reason` follows "and". */
export function spentProblem(line: Line, reason: string, file: string, at: Problem["at"]): Problem {
  const again =
    "kind" in line
      ? 'give the line { id: "a new name" }'
      : `add ids: { ${line.key}: "a new name" }`;
  return {
    code: "spent-line-unclear",
    file,
    at,
    message: `${lineCode(line)} was used by an earlier step, and ${reason}.`,
    remedy: `To apply it again, ${again}. If it is not meant for this edit, delete it.`,
  };
}

/** A spent line that is altered looks like a new one, but cannot mend the step that used it. */
export function alteredProblem(
  change: Change,
  { version, used }: { version: number; used: Change },
  file: string,
  at: Problem["at"],
): Problem {
  const lines = [`- ${changeCall(used)}`, `+ ${changeCall(change)}`];
  return {
    code: STEP_EDITED,
    file,
    at,
    message: describeStepEdit(`The step into v${version}`, lines),
    remedy:
      'Undo the edit: older callers rely on this step. To change what a call means from now on, give the line { id: "a new name" }.',
  };
}

export type Schemas = Pick<Version, "input" | "output">;

/** What a schema says at a path and beneath it, by path from there. */
function statementsAt(root: SchemaObject | undefined, path: Path): Map<string, string> {
  const said = new Map<string, string>();
  if (root === undefined) return said;
  for (const fields of indexFields(root).values()) {
    const at = fields[0]?.path ?? [];
    if (!startsWith(at, path)) continue;
    const statements = fields.map(({ schema, optional, description, default: value }) =>
      canonicalJson({ asserts: assertionText(schema, root), optional, description, value }),
    );
    said.set(formatPath(at.slice(path.length)), statements.join());
  }
  return said;
}

/** Wording counts, since a change of unit may show nowhere else. */
export function fieldDiffers(
  [older, from]: [SchemaObject | undefined, Path],
  [newer, to]: [SchemaObject | undefined, Path],
): boolean {
  const [before, after] = [statementsAt(older, from), statementsAt(newer, to)];
  return before.size !== after.size || [...before].some(([key, text]) => after.get(key) !== text);
}

/** Whether a field that both versions have says something else. */
export function anyFieldDiffers(older: Schemas, newer: Schemas): boolean {
  return (["input", "output"] as const).some((side) => {
    const after = statementsAt(newer[side], []);
    return [...statementsAt(older[side], [])].some(
      ([key, text]) => (after.get(key) ?? text) !== text,
    );
  });
}

/** Whether the step could be what `change` describes. `origin` gives a path in the older version's names. */
export function changesAgain(
  change: Change,
  older: Schemas,
  newer: Schemas,
  origin: (path: Path) => Path = (path) => path,
): boolean {
  const [before, after] = [older[change.side], newer[change.side]];
  const path = parsePath(change.kind === "renamed" ? change.from : change.path) ?? [];
  const fields = (root: SchemaObject | undefined, at: Path): boolean[] =>
    ((root && indexFields(root).get(formatPath(at))) ?? []).map(({ optional }) => optional);
  const [had, has] = [fields(before, origin(path)), fields(after, path)];
  if (change.kind === "returned" || change.kind === "reused")
    return had.length === 0 && has.length > 0;
  if (change.kind === "backfilled") {
    const [given, wanted] = change.side === "input" ? [had, has] : [has, had];
    return (
      wanted.length > 0 &&
      given.join() !== wanted.join() &&
      !(given.length > 0 && wanted.every(Boolean))
    );
  }
  const isOfMeaning = change.kind !== "renamed" && change.kind !== "dropped";
  if (path.length > 0 && had.length === 0) return false;
  // A field that is gone has no meaning left to change.
  if (isOfMeaning && path.length > 0 && has.length === 0) return false;
  return fieldDiffers([before, origin(path)], [after, path]);
}
