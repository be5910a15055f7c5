// Fields that a step removes and a later version declares again. Each step's adapter sees only its
// own two versions, so without this an old caller's value would be lost in between.
import type { ReturningArgument, ReturningResult } from "../../runtime/core/catalog.js";
import type { Change } from "../../runtime/core/changes.js";
import { sameJson } from "../../runtime/core/json.js";
import {
  destinationOf,
  formatPath,
  isBeneath,
  originOf,
  parsePath,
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
import { chainFrom, stepsOf } from "../project/steps.js";
import type { Problem } from "../support/problem.js";
import { resolveChanges } from "./changes.js";
import { defaultAt, isEmpty } from "./defaults.js";
import { fieldsAt, indexFields, unitChangeAt } from "./field-index.js";
import type { Intent, Move } from "./intent.js";
import { quoted, versionLabels } from "./messages.js";
import { alternativesOf, schemasAt } from "./shapes.js";

/** The step that brings a field back, which comes `after` so many steps, and the field's path then. */
type Return = {
  step: Step;
  intent: Intent;
  after: number;
  root: SchemaObject;
  path: Path;
  /** The line that says that it is the same field, and the step that has the line. */
  declared?: { step: Step; change: Declaration };
};

type Declaration = Extract<Change, { kind: "returned" | "reused" }>;

type LaterStep = { step: Step } & Record<Side, Intent>;

/** The fields that one step removes and that return. */
export class ReturningFields {
  private later: LaterStep[] | undefined;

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
      if (found === undefined || found.declared) return drop;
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
        remedy: howToDeclare(found),
      });
      // The old default still passes, and is put back where the field returns.
      const as = defaultAt(step.from.input, drop.path);
      return { ...drop, ignore: false, ...(as !== undefined && { as }) };
    });
    return { intent: { ...intent, drops }, findings };
  }

  /** A warning for each refused field that returns in a draft, until a line says which field it is. */
  undeclared({ drops, moves }: Intent): Problem[] {
    const isIgnored = (path: Path): boolean =>
      this.step.changes.some(
        (one) => one.kind === "dropped" && one.ignore && one.path === formatPath(path),
      );
    return drops.flatMap(({ path }): Problem[] => {
      const found = isIgnored(path) ? undefined : this.find("input", path, moves);
      if (found === undefined || found.declared || found.step.to.published) return [];
      const [older, later] = versionLabels({ ...this.step, to: found.step.to });
      return [
        {
          code: "dropped-field-returns",
          file: found.step.tool.file,
          at: found.step.at,
          message: `${quoted(path)} returns in ${later}, but a ${older} call that supplies it is still refused.`,
          remedy: howToDeclare(found),
        },
      ];
    });
  }

  /** Faults in the step's own `returned` and `reused` lines, and in those that carry what it drops. */
  problems({ drops, moves }: Intent): Problem[] {
    const own = declarationsOf(this.step).flatMap((change) => {
      const fault = faultIn(this.project, this.step, change);
      return fault ? [{ ...fault, ...placeOf(this.step, change) }] : [];
    });
    const uncarried = drops.flatMap(({ path }): Problem[] => {
      const found = this.find("input", path, moves);
      const obstacle = found?.declared && this.obstacleTo(path, found);
      if (!found?.declared || obstacle === undefined) return [];
      return [
        {
          code: "change-conflict",
          ...placeOf(found.declared.step, found.declared.change),
          message: `${quoted(path)} cannot be carried to ${quoted(found.path)}: ${obstacle}.`,
          remedy: `Declare reused(${quoted(found.path)}) instead.`,
        },
      ];
    });
    return [...own, ...uncarried];
  }

  private obstacleTo(from: Path, { after, root, path: to }: Return): string | undefined {
    const gap = [this.step, ...chainFrom(this.project, this.step.to).slice(0, after)];
    if (gap.some(({ splitsInto = [] }) => splitsInto.length > 0))
      return "a step between them may send the call to another tool";
    const source = this.step.from.input;
    const changesUnit = [from, ...pathsIn(source).filter((path) => isBeneath(path, from))].some(
      (path) =>
        unitChangeAt(
          { source, target: root },
          { from: path, to: [...to, ...path.slice(from.length)] },
        ),
    );
    return changesUnit ? "it returns with another unit" : undefined;
  }

  /** Unless the field is `returned`, only one value passes the step, so that is the one to put back. */
  arguments({ drops, moves }: Intent): ReturningArgument[] {
    const older = this.step.from.input;
    return drops.flatMap(({ path: from, as = defaultAt(older, from) }): ReturningArgument[] => {
      const found = this.find("input", from, moves);
      if (found === undefined) return [];
      const { intent, after, root, path: to } = found;
      const fill = intent.fills.find(({ path }) => samePath(path, to));
      const standIn = fill ? fill.value : defaultAt(root, to);
      const field = {
        from: formatPath(from),
        to: formatPath(to),
        after,
      };
      const instead = standIn !== undefined && { standIn };
      if (found.declared)
        return [{ ...field, ...(as !== undefined && { value: as }), ...instead, carried: true }];
      if (as === undefined) return [];
      const canTake =
        schemasAt(root, to, root).some((schema) => fits(schema, as, root)) &&
        unitChangeAt({ source: older, target: root }, { from, to }) === undefined;
      // An empty value asks for nothing, so a field that cannot take it is simply another field.
      if (canTake ? sameJson(standIn, as) : isEmpty(as)) return [];
      return [{ ...field, ...(canTake && { value: as }), ...instead }];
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
      if (!has(root, path)) continue;
      const declared = declarationFor(side, path, this.later.slice(index));
      if (declared?.change.kind === "reused") return undefined;
      return { step, intent, after: index + 1, root, path, ...(declared && { declared }) };
    }
    return undefined;
  }
}

function has(root: SchemaObject | undefined, path: Path): boolean {
  return root !== undefined && schemasAt(root, path, root).length > 0;
}

function declarationsOf({ changes }: Step): Declaration[] {
  return changes.filter((change) => change.kind === "returned" || change.kind === "reused");
}

/**
 * The first line about a field that `steps[0]` brings back. A later step may have it, since a tool
 * in the short form cannot add a line to a published step.
 */
function declarationFor(side: Side, start: Path, steps: LaterStep[]): Return["declared"] {
  let path: Path | undefined = start;
  for (const [index, { step, [side]: intent }] of steps.entries()) {
    if (index > 0)
      path = destinationOf(path, side === "input" ? intent.moves : reversed(intent.moves));
    if (path === undefined || !has(step.to[side], path)) return undefined;
    const here = path;
    const change = declarationsOf(step).find(
      (one) => one.side === side && samePath(parsePath(one.path) ?? [], here),
    );
    if (change !== undefined) return { step, change };
  }
  return undefined;
}

function howToDeclare({ path, step }: Return): string {
  const list = step.tool.short ? "changes" : `the changes of ${versionLabels(step)[1]}`;
  return `Add returned(${quoted(path)}) to ${list} to carry its value, or reused(${quoted(path)}) if it is another field.`;
}

function placeOf(step: Step, change: Change): Pick<Problem, "file" | "at"> {
  return { file: step.tool.file, at: [...step.at, "changes", step.changes.indexOf(change)] };
}

function faultIn(
  project: Project,
  step: Step,
  change: Declaration,
): Omit<Problem, "file"> | undefined {
  const { kind, side } = change;
  const path = parsePath(change.path) ?? [];
  const name = JSON.stringify(change.path);
  if (path.length === 0 || !has(step.to[side], path)) {
    const message = `${versionLabels(step)[1]} has no ${name}.`;
    return { code: "change-unmatched", message, remedy: "Give the field's path in that version." };
  }
  const first = declarationsOf(step).find((one) => one.side === side && one.path === change.path);
  if (first?.kind !== kind) {
    const message = `${name} is both returned and reused.`;
    return { code: "change-conflict", message, remedy: "Keep only one of the two changes." };
  }
  // A published line stays, though prune may have taken the version that the field left.
  if (kind === "reused" || step.to.published || wasDropped(project, step, path)) return undefined;
  return {
    code: "change-unmatched",
    message: `No earlier step has dropped(${name}), so there is no value to carry.`,
    remedy: "Remove this change, or declare the drop on the step where the field leaves.",
  };
}

/** Whether a step on some way to this one drops the argument that is at `path` after it. */
function wasDropped(project: Project, step: Step, path: Path): boolean {
  const origin = originOf(path, resolveChanges(step).input.moves);
  if (origin === undefined) return false;
  if (resolveChanges(step).input.drops.some((drop) => samePath(drop.path, origin))) return true;
  return project.tools
    .flatMap((tool) => stepsOf(project, tool))
    .some((earlier) => earlier.to === step.from && wasDropped(project, earlier, origin));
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
