// Source fields that have no place in the target.
import { mapValues, setOwn, type Json } from "../../runtime/core/json.js";
import { destinationOf, EACH, isBeneath, samePath } from "../../runtime/core/path.js";
import type { Schema } from "../../runtime/core/schema-types.js";
import { fits } from "../../runtime/schema/faults.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import type { Move } from "./intent.js";
import { todo, type Case, type Test } from "./mapping.js";
import {
  fieldPlace,
  filledDefault,
  findOrigin,
  objectAt,
  type Origin,
  type Place,
  type Scope,
  type Shape,
} from "./scope.js";
import { alternativesOf, itemOf, pathsOf } from "./shapes.js";

export type Leftover = Origin & { manual?: Move };

/** An object that is gone, but whose fields were moved or dropped, counts field by field. */
export function leftoversOf(source: Shape, target: Shape | undefined, scope: Scope): Leftover[] {
  const { moves, drops } = scope.intent;
  const kept = fieldsOf(target?.schema ?? {});
  return [...fieldsOf(source.schema)].flatMap(([name, schema]): Leftover[] => {
    const place = fieldPlace(source, name, schema);
    const origin = findOrigin(place.path, scope);
    const move = moves.find(({ from }) => samePath(from, place.path));
    if (origin === undefined) return [];
    if (move !== undefined) return move.manual ? [{ ...origin, manual: move }] : [];
    if (kept.has(name) && destinationOf(place.path, moves) !== undefined) return [];
    const declared = [...moves.map(({ from }) => from), ...drops.map(({ path }) => path)];
    const inner = declared.some((path) => isBeneath(path, place.path)) && objectAt(place);
    return inner ? leftoversOf(inner, undefined, scope) : [origin];
  });
}

/** What the adapter does when the field is there: refuse, ask a person, or nothing. */
export function checkLeftover({ place, guards, manual }: Leftover, scope: Scope): Case[] {
  const { wording, side, intent } = scope;
  const when = [guards];
  if (manual) return [{ when, gives: todo(wording.manualMove(manual)) }];
  const likely = (): Move[] =>
    wording.likelyMoves().filter(({ from }) => samePath(from, place.path));
  if (side === "output") {
    const isSettled = ({ to }: Move): boolean =>
      intent.moves.some((move) => samePath(move.to, to)) ||
      intent.fills.some(({ path }) => samePath(path, to));
    return likely()
      .filter((move) => !isSettled(move))
      .map((move) => ({ when, gives: todo(wording.seemsRenamed(move)) }));
  }

  const drop = intent.drops.find(({ path }) => samePath(path, place.path));
  if (drop === undefined) return [{ when, gives: todo(wording.removed(place.path, likely())) }];
  if (drop.ignore) return [];
  const value = filledDefault(place, side);
  const gives = { kind: "refuse", message: wording.refusal(place.path) } as const;
  if (value === undefined) return [{ when, gives }];
  const differs: Test = { is: "unequal", at: place.path, value: withDefaults(value, place) };
  return [{ when: [[...guards, differs]], gives }];
}

/** A default as an adapter sees it: with the defaults of its own fields filled in. */
function withDefaults(value: Json, place: Place, expanding: Schema[] = []): Json {
  const { root } = place;
  const schema = alternativesOf(place.schema, root).find((shape) => fits(shape, value, root));
  if (schema === undefined || typeof value !== "object" || value === null) return value;
  const inner = (child: Json, within: Schema | undefined, more: Schema[] = []): Json =>
    withDefaults(child, { ...place, schema: within ?? true }, [...expanding, ...more]);
  if (Array.isArray(value)) return value.map((item) => inner(item, itemOf(schema)));
  const fields = fieldsOf(schema);
  const filled = mapValues(value, (field, name) =>
    inner(field, fields.get(name) ?? itemOf(schema)),
  );
  for (const [name, field] of fields) {
    const fallback = filledDefault({ ...place, schema: field }, "input");
    if (fallback === undefined || Object.hasOwn(filled, name) || expanding.includes(field))
      continue;
    setOwn(filled, name, inner(fallback, field, [field]));
  }
  return filled;
}

/**
 * Removes from `leftovers` the fields that a new required field seems to replace. They and it are
 * one decision, so they share one todo.
 */
export function takeReplaced(leftovers: Leftover[], target: Place, scope: Scope): Move[] {
  const within = pathsOf(target.schema, target.root).filter((path) => path.at(-1) !== EACH);
  const replaced: Move[] = [];
  for (const leftover of leftovers.slice()) {
    const from = leftover.place.path;
    if (scope.intent.drops.some(({ path }) => samePath(path, from))) continue;
    const namesake = within.find((path) => path.at(-1) === from.at(-1));
    const candidates = leftover.manual
      ? [leftover.manual]
      : [
          ...scope.wording.likelyMoves(),
          ...(namesake ? [{ from, to: [...target.path, ...namesake] }] : []),
        ];
    const move = candidates.find(
      (one) =>
        samePath(one.from, from) &&
        (samePath(one.to, target.path) || isBeneath(one.to, target.path)),
    );
    if (move === undefined) continue;
    replaced.push(move);
    leftovers.splice(leftovers.indexOf(leftover), 1);
  }
  return replaced;
}
