// Fields that a step removes and a later version declares again. Each step's adapter sees only its
// own two versions, so without this an old caller's value would be lost in between.
import type { ReturningArgument, ReturningResult } from "../../runtime/core/catalog.js";
import { sameJson } from "../../runtime/core/json.js";
import {
  destinationOf,
  formatPath,
  isBeneath,
  reversed,
  samePath,
  startsWith,
  type Path,
} from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { fits } from "../../runtime/schema/faults.js";
import { isClosed } from "../../runtime/schema/view/index.js";
import type { Side } from "../analysis/diff/finding.js";
import type { Project, Step } from "../project/model.js";
import { chainFrom } from "../project/steps.js";
import type { Problem } from "../support/problem.js";
import { resolveChanges } from "./changes.js";
import { defaultAt, isEmpty } from "./defaults.js";
import { fieldsAt, indexFields, unitChangeAt } from "./field-index.js";
import type { Intent, Move } from "./intent.js";
import { quoted, versionLabels } from "./messages.js";
import { alternativesOf, schemasAt } from "./shapes.js";

/** The step that brings a field back, which comes `after` so many steps, and the field's path then. */
type Return = { step: Step; intent: Intent; after: number; root: SchemaObject; path: Path };

/** The fields that one step removes and that return. */
export class ReturningFields {
  private later: ({ step: Step } & Record<Side, Intent>)[] | undefined;

  constructor(
    private readonly project: Project,
    private readonly step: Step,
  ) {}

  /** `intent` with each ignored field that returns refused instead, and a finding for each. */
  refuseIgnored(intent: Intent, isHandWritten: boolean): { intent: Intent; findings: Problem[] } {
    const { step } = this;
    const findings: Problem[] = [];
    const drops = intent.drops.map((drop) => {
      const found = drop.ignore ? this.find("input", drop.path, intent.moves) : undefined;
      if (found === undefined) return drop;
      const [older, later] = versionLabels({ ...step, to: found.step.to });
      const index = step.changes.findIndex(
        (change) => change.kind === "dropped" && change.path === formatPath(drop.path),
      );
      const outcome = isHandWritten ? "would lose its value" : "is refused, not ignored";
      findings.push({
        code: "ignored-field-returns",
        file: step.tool.file,
        at: [...step.at, "changes", ...(index === -1 ? [] : [index])],
        message: `${quoted(drop.path)} returns in ${later}, so a ${older} call that supplies it ${outcome}.`,
        remedy: `${isHandWritten ? "Refuse it in the adapter, and remove" : "Remove"} { ignore: true }.`,
      });
      // The old default still passes, and is put back where the field returns.
      const as = defaultAt(step.from.input, drop.path);
      return { ...drop, ignore: false, ...(as !== undefined && { as }) };
    });
    return { intent: { ...intent, drops }, findings };
  }

  /** Only one value of a dropped field passes the step, so that is the value to put back. */
  arguments({ drops, moves }: Intent): ReturningArgument[] {
    const older = this.step.from.input;
    return drops.flatMap(({ path: from, as = defaultAt(older, from) }): ReturningArgument[] => {
      const found = as === undefined ? undefined : this.find("input", from, moves);
      if (as === undefined || found === undefined) return [];
      const { intent, after, root, path: to } = found;
      const fill = intent.fills.find(({ path }) => samePath(path, to));
      const standIn = fill ? fill.value : defaultAt(root, to);
      const canTake =
        schemasAt(root, to, root).some((schema) => fits(schema, as, root)) &&
        unitChangeAt({ source: older, target: root }, { from, to }) === undefined;
      // An empty value asks for nothing, so a field that cannot take it is simply another field.
      if (canTake ? sameJson(standIn, as) : isEmpty(as)) return [];
      const ends = { from: formatPath(from), to: formatPath(to), after };
      return [
        { ...ends, ...(canTake && { value: as }), ...(standIn !== undefined && { standIn }) },
      ];
    });
  }

  /** `intent` is that of the downgrade, so it faces from the newer version to the older. */
  results({ moves, fills }: Intent): ReturningResult[] {
    const [older, newer] = [this.step.from.output, this.step.to.output];
    if (older === undefined || newer === undefined || sameJson(older, newer)) return [];
    const renames = reversed(moves);
    const returning = new Map<Path, ReturningResult>();
    for (const from of pathsIn(older)) {
      const next = destinationOf(from, renames);
      const isKept = next === undefined || fieldsAt(newer, next).length > 0;
      // An object whose fields were moved out is not gone: the downgrade builds it again.
      const isRebuilt = (): boolean => renames.some((move) => isBeneath(move.from, from));
      if (isKept || isRebuilt() || [...returning.keys()].some((path) => isBeneath(from, path)))
        continue;
      const found =
        typeof from.at(-1) === "string" ? this.find("output", from, renames) : undefined;
      if (found === undefined) continue;
      const { after, root, path: to } = found;
      if (unitChangeAt({ source: older, target: root }, { from, to })) continue;
      const without = addedWithin(older, from, root, to).map(formatPath);
      returning.set(from, {
        from: formatPath(from),
        to: formatPath(to),
        after,
        ...(without.length > 0 && { without }),
        ...(fills.some(({ path }) => startsWith(path, from)) && { backfilled: true }),
      });
    }
    return [...returning.values()];
  }

  /** Follows the place that the field left through each later rename, and into any replacement. */
  private find(side: Side, gone: Path, renames: Move[]): Return | undefined {
    const has = (root: SchemaObject, path: Path): boolean => schemasAt(root, path, root).length > 0;
    let path = destinationOf(gone, renames);
    // Some branch of a union may have kept it, in which case it has not gone.
    if (path === undefined || has(this.step.to[side] ?? {}, path)) return undefined;
    this.later ??= chainFrom(this.project, this.step.to).map((step) => {
      return { step, ...resolveChanges(step) };
    });
    for (const [index, { step, [side]: intent }] of this.later.entries()) {
      const root = step.to[side];
      path = destinationOf(path, side === "input" ? intent.moves : reversed(intent.moves));
      if (path === undefined || root === undefined) return undefined;
      if (has(root, path)) return { step, intent, after: index + 1, root, path };
    }
    return undefined;
  }
}

function pathsIn(root: SchemaObject): Path[] {
  return [...indexFields(root).values()].flatMap(([field]) => (field ? [field.path] : []));
}

/** Paths within a returned value to the fields that it has gained, and that `older` would refuse. */
function addedWithin(older: SchemaObject, from: Path, later: SchemaObject, to: Path): Path[] {
  const refuses = (path: Path): boolean =>
    fieldsAt(older, path).length === 0 &&
    fieldsAt(older, path.slice(0, -1)).some(({ schema }) =>
      alternativesOf(schema, older).some(isClosed),
    );
  return pathsIn(later)
    .filter((path) => isBeneath(path, to))
    .map((path) => path.slice(to.length))
    .filter((inner) => refuses([...from, ...inner]));
}
