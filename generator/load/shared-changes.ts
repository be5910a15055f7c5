// Turns the changes that shared schemas carry into lines of one tool's step.
import type { Change } from "../../runtime/core/changes.js";
import { canonicalJson, sameJson } from "../../runtime/core/json.js";
import {
  formatPath,
  moved,
  originOf,
  parsePath,
  reversed,
  samePath,
  startsWith,
  type Move,
  type Path,
} from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { indexFields } from "../adapters/field-index.js";
import { schemasAt } from "../adapters/shapes.js";
import type { Project, Tool } from "../project/model.js";
import { findTool } from "../project/steps.js";
import { changeCall } from "../support/change-call.js";
import type { Problem } from "../support/problem.js";
import { findMarks, type Mark } from "./shared-marks.js";
import {
  alteredProblem,
  changesAgain,
  isRepeatedIn,
  spentProblem,
  type Schemas,
  type SpentLines,
} from "./spent-lines.js";

type Side = Change["side"];

export type SharedStep = {
  file: string;
  number: number;
  /** The schemas as they were written, with their marks. */
  exported: Partial<Schemas> | undefined;
  older: Schemas | undefined;
  newer: Schemas;
  /** The lines that tool.ts gives the step. */
  own: readonly Change[];
  spent: SpentLines;
};

/** `idle` lines are not for this step: they were used before, or are older than this use of the schema. */
export type SharedLines = { applied: Change[]; idle: Change[]; problems: Problem[] };

export function sharedLines(step: SharedStep): SharedLines {
  const lines: SharedLines = { applied: [], idle: [], problems: [] };
  for (const side of ["input", "output"] as const) {
    const marks = findMarks(step.exported?.[side]).filter(({ change }) => holdsOn(change, side));
    const seen = new Set<string>();
    for (const mark of marks) {
      const line = lineAt(mark.change, mark.place, side);
      if (seen.has(canonicalJson(line))) continue;
      seen.add(canonicalJson(line));
      const outcome = judge(step, [...step.own, ...lines.applied], line, mark, marks);
      if (outcome === "applied") lines.applied.push(line);
      else lines.idle.push(line);
      if (typeof outcome !== "string") lines.problems.push(outcome);
    }
  }
  return lines;
}

/** A result has no `dropped`, and there `backfilled` is about a field that leaves. */
function holdsOn({ kind, side: written }: Change, side: Side): boolean {
  return (
    written === side || (side === "output" && !["dropped", "backfilled", "returned"].includes(kind))
  );
}

function lineAt(change: Change, place: Path, side: Side): Change {
  const within = (text: string): string => formatPath([...place, ...(parsePath(text) ?? [text])]);
  if (change.kind === "renamed") {
    const alias = change.alias && side === "input";
    return { ...change, side, from: within(change.from), to: within(change.to), alias };
  }
  return Object.assign({ ...change }, { side, path: within(change.path) });
}

function pathOf(change: Change): Path {
  return parsePath(change.kind === "renamed" ? change.from : change.path) ?? [];
}

function count(root: SchemaObject | undefined, path: Path): number {
  return root === undefined ? 0 : schemasAt(root, path, root).length;
}

/** A rename may name its parent as either version does. */
function movesOf(changes: readonly Change[], side: Side, older: Schemas, newer: Schemas): Move[] {
  const written = changes.flatMap((change): Move[] =>
    change.kind === "renamed" && change.side === side
      ? [{ from: pathOf(change), to: parsePath(change.to) ?? [] }]
      : [],
  );
  const moves: Move[] = [];
  for (const { from, to } of written.toSorted((a, b) => a.to.length - b.to.length)) {
    moves.push({
      from: count(older[side], from) > 0 ? from : moved(from, reversed(moves)),
      to: count(newer[side], to) > 0 ? to : moved(to, moves),
    });
  }
  return moves;
}

function judge(
  step: SharedStep,
  declared: readonly Change[],
  line: Change,
  { change, place }: Mark,
  marks: Mark[],
): "applied" | "idle" | Problem {
  const { file, number, older, newer, spent } = step;
  const { side } = line;
  if (older?.[side] === undefined) return "idle";
  const at = ["versions", number, side];
  const unfollowed = (reason: string, remedy: string): Problem => ({
    code: "shared-change-unfollowed",
    file,
    at,
    message: `A shared schema declares ${changeCall(line)}, but ${reason}.`,
    remedy,
  });

  const moves = movesOf(declared, side, older, newer);
  const holder = place.slice(
    0,
    place.findLastIndex((_, end) => count(newer[side], place.slice(0, end + 1)) > 0) + 1,
  );
  const origin = originOf(holder, moves);
  if (origin === undefined || count(older[side], origin) === 0) {
    const former = formerPlace(step, declared, moves, line, change);
    if (former === undefined) return "idle";
    return unfollowed(
      `it may be about "${formatPath(former)}", which this edit takes away`,
      "If that is the same value, say where it went with renamed. If not, publish the two edits one after the other.",
    );
  }
  const back = (path: Path): Path => moved(path, reversed(moves));
  const before = lineAt(change, back(place), side);
  const lineOf = (one: Mark): Change => lineAt(one.change, one.place, side);
  if (spent.has(before)) {
    if (spent.hasReturned(before))
      return spentProblem(change, "a shared schema has it again after it was deleted", file, at);
    const fresh = marks.filter((one) => !spent.has(lineAt(one.change, back(one.place), side)));
    if (isRepeatedIn(fresh.map(lineOf), line) || !changesAgain(line, older, newer, back))
      return "idle";
    return spentProblem(line, "its field changes again in a shared schema", file, at);
  }

  const altered = spent.alteredInto(before, marks.map(lineOf));
  if (altered && !changesAgain(line, older, newer, back))
    return alteredProblem(before, altered, file, at);

  const path = pathOf(line);
  const isOverridden = step.own.some(
    (own) => own.kind === line.kind && own.side === side && samePath(back(pathOf(own)), back(path)),
  );
  if (isOverridden) return "idle";
  const byHand = (): "idle" | Problem =>
    step.own.some(
      (own) => own.kind === "converted" && own.side === side && startsWith(place, pathOf(own)),
    )
      ? "idle"
      : unfollowed(
          "no path stands for just that schema here: it is recursive, in a tuple or a condition, or one of several branches with that field",
          "Add converted for a field that holds it to the changes of this tool, and write the adapter; or take the line off the schema and declare the step in each tool.",
        );
  if (holder.length < place.length) return byHand();
  if (line.kind === "backfilled" || line.kind === "sameMeaning") {
    const isMisspelt = count(older[side], back(path)) + count(newer[side], path) === 0;
    if (!changesAgain(line, older, newer, back) && !(isMisspelt && line.kind === "sameMeaning"))
      return "idle";
  } else if (
    line.kind !== "returned" &&
    line.kind !== "reused" &&
    count(older[side], back(path)) === 0
  ) {
    // A path that neither version has is a slip, which the check of the step's changes reports.
    if (line.kind === "renamed" || line.kind === "dropped" || count(newer[side], path) > 0)
      return "idle";
  }

  const alike = marks.filter((one) => sameJson(lineOf(one), line));
  const target = line.kind === "renamed" ? (parsePath(line.to) ?? []) : path;
  const isShadowed =
    count(newer[side], target) > alike.length && count(newer[side], place) > alike.length;
  return isShadowed || alike.some(({ isAdrift }) => isAdrift) ? byHand() : "applied";
}

/** Where a value whose meaning changes may have been, if it has moved with no `renamed` to say so. */
function formerPlace(
  { older, newer, spent }: SharedStep,
  declared: readonly Change[],
  moves: Move[],
  { side }: Change,
  change: Change,
): Path | undefined {
  const root = older?.[side];
  if (root === undefined || (change.kind !== "converted" && change.kind !== "renamedValues"))
    return undefined;
  const depth = pathOf(change).length;
  const drops = declared.filter((one) => one.kind === "dropped" && one.side === side).map(pathOf);
  const gone = [...indexFields(root).values()]
    .flatMap(([field]) => (field ? [field.path] : []))
    .filter((path) => count(newer[side], moved(path, moves)) === 0)
    .filter((path) => !drops.some((drop) => startsWith(path, drop)))
    .filter((path) => samePath(path.slice(path.length - depth), pathOf(change)));
  const wasUsed = gone.some((path) =>
    spent.has(lineAt(change, path.slice(0, path.length - depth), side)),
  );
  return wasUsed ? undefined : gone[0];
}

/** Where a shared schema's change would reach callers without a step to apply it. */
export function findUnappliedChanges(project: Project, tool: Tool): Problem[] {
  const { name, file, replacedBy } = tool;
  const newest = tool.versions.at(-1);
  if (newest === undefined) return [];
  if (newest.pendingChanges !== undefined) {
    return [
      {
        code: "shared-change-pending",
        file,
        at: ["versions", newest.number],
        message: `${name}@${newest.number} is published, and a shared schema has since declared ${newest.pendingChanges.map((one) => changeCall(one)).join(", ")}.`,
        remedy: `Run toolpin bump ${name} to give the change a version, or undo it.`,
      },
    ];
  }
  const successor = replacedBy && findTool(project, replacedBy.tool)?.versions.at(-1);
  if (replacedBy === undefined || successor === undefined || newest.published) return [];
  if (!newest.sharedChanges || successor.number === replacedBy.version) return [];
  return [
    {
      code: "shared-change-unfollowed",
      file,
      at: ["replacedBy"],
      message: `${name}@${newest.number} takes a shared schema's changes, but its calls go on to ${replacedBy.tool}@${replacedBy.version}, which may be from before them.`,
      remedy: `Point replacedBy at ${replacedBy.tool}@${successor.number}, or give ${name} its own copy of the schema as it was published.`,
    },
  ];
}
