// Source fields that have no place in the target.
import { sameJson, type Json } from "../../runtime/core/json.js";
import { destinationOf, EACH, isBeneath, originOf, samePath } from "../../runtime/core/path.js";
import { fits } from "../../runtime/schema/faults.js";
import { fieldsOf } from "../../runtime/schema/view/index.js";
import { withDefaults } from "./defaults.js";
import type { Move } from "./intent.js";
import { todo, type Case, type Test } from "./mapping.js";
import {
  fieldPlace,
  filledDefault,
  findOrigin,
  isAlwaysThere,
  objectAt,
  type Origin,
  type Place,
  type Scope,
  type Shape,
} from "./scope.js";
import { pathsOf } from "./shapes.js";

export type Leftover = Origin & {
  manual?: Move;
  /** For an object whose fields all went elsewhere: its own values that nothing carries. */
  vanishing?: Json[];
};

/** Where an object is gone and some of its fields were moved or dropped, its other fields are listed. */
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
    if (!inner) return [origin];
    const vanishing = vanishingValues(place, inner, scope);
    const own = vanishing.length > 0 ? [{ ...origin, vanishing }] : [];
    return [...own, ...leftoversOf(inner, undefined, scope)];
  });
}

/** `{ assignee: null }` may mean "clear it", and must not turn into `{}`, which means "leave it". */
function vanishingValues(place: Place, shape: Shape, { side, intent }: Scope): Json[] {
  if (intent.same.some((path) => samePath(path, place.path))) return [];
  const fields = [...fieldsOf(shape.schema)].map(([name, field]) => fieldPlace(shape, name, field));
  // If a field's new place is backfilled with null, then null does arrive.
  const arrivesAsNull = intent.fills.some(
    ({ path, value }) =>
      value === null && isBeneath(originOf(path, intent.moves) ?? [], place.path),
  );
  const losesNull =
    fits(place.schema, null, place.root) && filledDefault(place, side) !== null && !arrivesAsNull;
  const losesEmpty =
    !isAlwaysThere(place, side) &&
    fits(shape.schema, {}, place.root) &&
    !fields.some((field) => isAlwaysThere(field, side));
  return [...(losesNull ? [null] : []), ...(losesEmpty ? [{}] : [])];
}

/** What the adapter does when the field is there: refuse, ask a person, or nothing. */
export function checkLeftover(leftover: Leftover, scope: Scope): Case[] {
  const { place, guards, manual, vanishing } = leftover;
  const { wording, side, intent } = scope;
  const when = [guards];
  if (manual) return [{ when, gives: todo(wording.manualMove(manual)) }];
  if (vanishing) {
    const is = (value: Json): Test[] => [...guards, { is: "equal", at: place.path, value }];
    return [
      {
        when: vanishing.map(is),
        gives: todo(wording.vanishing(place.path, vanishing), {
          path: place.path,
          values: vanishing,
        }),
      },
    ];
  }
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
  const question = intent.questions.find(
    ({ about, from }) => about === "drop" && samePath(from, place.path),
  );
  if (question) return [{ when, gives: todo(question.message) }];

  const declared = filledDefault(place, side);
  const fallback =
    declared === undefined ? undefined : withDefaults(declared, place.schema, place.root);
  const { as = fallback } = drop;
  const gives = { kind: "refuse", message: wording.refusal(place.path, drop.as) } as const;
  // In a union, `as` may be a value that only another branch allows.
  if (as === undefined || !fits(place.schema, as, place.root)) return [{ when, gives }];
  // A rule across fields can keep a default from being filled in. The call still counts as sending it.
  const isOmissionRefused = fallback !== undefined && !sameJson(fallback, as);
  const tests = guards.filter(({ at }) => !(isOmissionRefused && samePath(at, place.path)));
  return [{ when: [[...tests, { is: "unequal", at: place.path, value: as }]], gives }];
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
    if (leftover.vanishing || scope.intent.drops.some(({ path }) => samePath(path, from))) continue;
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
