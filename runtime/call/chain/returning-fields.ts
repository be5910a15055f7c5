// Takes a value across the versions that lack its field. An adapter sees only its own two versions,
// so no adapter can: v1 has `errors`, v2 does not, and v3 has it again.
import type { ReturningArgument } from "../../core/catalog.js";
import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, sameJson, setOwn, type Json, type JsonObject } from "../../core/json.js";
import {
  EACH,
  follow,
  keysOf,
  placesOf,
  readPath,
  setAt,
  valueAt,
  type Move,
  type Path,
} from "../../core/path.js";
import { refuse } from "../../core/signals.js";
import { quote } from "../../core/text.js";
import { TypedValue } from "../changes/typed-value.js";
import type { Link } from "../link.js";
import { linksBetween, type LinkedVersion } from "../version.js";
import { sameOrder } from "./carry.js";
import type { Stage } from "./upgrade-failure.js";

/** The fields that the step drops, and that are `returned` by the time a call reaches `to`. */
export function carriedFields(link: Link, to?: LinkedVersion): ReturningArgument[] {
  return (link.step.returningArguments ?? []).filter(
    ({ carried, after }) => carried && after <= linksBetween(link.to, to).length,
  );
}

/**
 * What the step's adapter is given: `input`, with each carried field at the one value that passes. A
 * call that stops short of the return keeps its own, so the step still does what was published.
 */
export function setAside(link: Link, input: JsonObject, to?: LinkedVersion): JsonObject {
  if (link.step.returningArguments === undefined) return input;
  let passing = input;
  for (const { from, value } of carriedFields(link, to)) {
    if (link.step.ignores?.includes(from)) continue;
    for (const place of placesOf(input, readPath(from))) {
      if (passing === input) passing = cloneJson(input);
      setAt(passing, place, value === undefined ? value : cloneJson(value));
    }
  }
  return passing;
}

/** The fields that leave on the way from `start` to `version`, and are carried to a later one. */
export function carriedPast(
  start: LinkedVersion,
  version: LinkedVersion,
  branches?: readonly Link[],
): { link: Link; path: Path }[] {
  return linksBetween(start, version, branches).flatMap((link) => {
    const arrived = carriedFields(link, version);
    return carriedFields(link)
      .filter((field) => !arrived.includes(field))
      .map(({ from }) => ({ link, path: readPath(from) }));
  });
}

/**
 * `output`, which the step of `stage` made, with the value of each dropped field that returns in that
 * step. Throws a refusal where the field cannot take the value.
 */
export function restoreArguments(stage: Stage, output: JsonObject): JsonObject {
  let restored = output;
  let distance = 1;
  for (let earlier = stage.earlier; earlier; earlier = earlier.earlier, distance += 1) {
    for (const field of earlier.link.step.returningArguments ?? []) {
      if (field.after !== distance) continue;
      const move = { from: readPath(field.from), to: readPath(field.to) };
      // Any value but the stand-in was worked out by a hand-written adapter, and must not be lost.
      const merged = withField(restored, earlier.input, move, (sent, present) => {
        const isFree = [undefined, field.standIn, field.value].some((one) =>
          sameJson(present, one),
        );
        if (!isFree) return undefined;
        return field.carried ? sent : field.value;
      });
      if (
        !isJsonObject(merged) ||
        (field.carried && !stillFits(earlier, stage, move, restored, merged))
      )
        refuse(`${quote(field.from)} has changed since this version, and cannot be passed on.`);
      restored = merged;
    }
  }
  return restored;
}

/** Whether the carried value is valid where it returns, and each key in it is read as it was meant. */
function stillFits(
  left: Stage,
  back: Stage,
  move: Move,
  before: JsonObject,
  merged: JsonObject,
): boolean {
  if (merged === before) return true;
  const { compiled, prepared } = back.link.to;
  // Output that was invalid already is the adapter's fault, and is reported as such.
  if (!compiled.acceptsInput(merged)) return !compiled.acceptsInput(before);
  const older = new TypedValue(left.link.from.prepared.shape, left.input);
  const newer = new TypedValue(prepared.shape, merged);
  const agrees = (place: Path): boolean =>
    older.kindOf(place) === newer.kindOf(follow(place, [move])) &&
    [...keysOf(older.at(place) ?? null)].every((key) => agrees([...place, key]));
  return [...placesOf(left.input, move.from)].every(agrees);
}

/** A `downgrade` that has run, with the result that it was given. */
export type Downgraded = { link: Link; result: unknown; later: Downgraded | undefined };

/**
 * `older`, which the downgrade of `last` made and which is valid, with the handler's value for each
 * field that the step removed. `top` is the version that the handler spoke.
 */
export function restoreResult(last: Downgraded, older: Json, top: LinkedVersion): Json {
  const { link } = last;
  const laterLinks = linksBetween(link.to, top);
  let restored = older;
  for (const field of link.step.returningResults ?? []) {
    if (field.after > laterLinks.length) continue;
    // A step with no downgrade leaves the result as it is.
    const gap = laterLinks.slice(0, field.after);
    let source = last;
    while (source.later && gap.includes(source.later.link)) source = source.later;
    const move = { from: readPath(field.to), to: readPath(field.from) };
    const merged = withField(restored, source.result as Json, move, (value) =>
      without(value, field.without),
    );
    if (merged !== undefined && link.from.compiled.acceptsOutput?.(merged)) restored = merged;
    else if (field.backfilled) {
      // The backfill would stand in for a value that the handler did give, and so mislead.
      refuse(`${quote(field.from)} has a value that this version cannot express.`);
    }
  }
  return restored;
}

/**
 * A copy of `target` with a value wherever `source` has one at `move.from`. `choose` gives that value,
 * from the source's and the one that is already there. `undefined` if some value cannot be placed.
 */
function withField(
  target: Json,
  source: Json,
  move: Move,
  choose: (value: Json, present: Json | undefined) => Json | undefined,
): Json | undefined {
  const places = [...placesOf(source, move.from)];
  if (places.length === 0) return target;
  if (!listsCorrespond(source, target, move)) return undefined;
  const merged = cloneJson(target);
  for (const place of places) {
    const path = follow(place, [move]);
    const holder = valueAt(merged, path.slice(0, -1));
    const value = choose(valueAt(source, place) ?? null, valueAt(merged, path));
    if (!isJsonObject(holder) || value === undefined) return undefined;
    setOwn(holder, String(path.at(-1)), cloneJson(value));
  }
  return merged;
}

function without(value: Json, paths: string[] = []): Json {
  const copy = paths.length === 0 ? value : cloneJson(value);
  for (const place of paths.flatMap((path) => [...placesOf(copy, readPath(path))])) {
    const holder = valueAt(copy, place.slice(0, -1));
    if (isJsonObject(holder)) delete holder[String(place.at(-1))];
  }
  return copy;
}

/** An index leads to the same item only if no hand-written adapter filtered or sorted the list. */
function listsCorrespond(source: Json, target: Json, { from, to }: Move): boolean {
  const listsOn = (path: Path): Path[] =>
    path.flatMap((segment, index) => (segment === EACH ? [path.slice(0, index)] : []));
  const [sources, targets] = [listsOn(from), listsOn(to)];
  return (
    sources.length === targets.length &&
    sources.every((list, index) =>
      [...placesOf(source, list)].every((place) => {
        const counterpart = follow(place, [{ from: list, to: targets[index] ?? [] }]);
        return sameOrder(valueAt(source, place), valueAt(target, counterpart));
      }),
    )
  );
}
