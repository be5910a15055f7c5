// Mappings of single values: enums, booleans, null, and strings and numbers that were renamed.
import type { Json } from "../../runtime/core/json.js";
import { samePath } from "../../runtime/core/path.js";
import { fits } from "../../runtime/schema/faults.js";
import { choice, exhaustive, todo, type Case, type Condition, type Mapping } from "./mapping.js";
import { canCarry, carry, type Place, type Scope } from "./scope.js";
import { alternativesOf, kindOf, literalsOf } from "./shapes.js";

/** What `renamedValues` makes of a value. In a downgrade, several old values may share a new one. */
function renamedTo(value: Json, target: Place, scope: Scope): Json[] {
  return pairsAt(target, scope).flatMap(([from, to]) => (from === value ? [to] : []));
}

/** Cases that cover `values`: those renamed, then those that the target refuses, then the rest. */
export function deriveLiterals(values: Json[], source: Place, target: Place, scope: Scope): Case[] {
  const isValid = (value: Json): boolean => fits(target.schema, value, target.root);
  const renamed: Case[] = [];
  const [lost, kept]: [Json[], Json[]] = [[], []];
  for (const value of values) {
    const options = renamedTo(value, target, scope);
    const [only = value, ...others] = options;
    const when = isOneOf([value], source);
    if (others.length > 0) {
      renamed.push({
        when,
        gives: todo(scope.wording.ambiguousValue(value, options, target.path)),
      });
    } else if (!isValid(only)) lost.push(value);
    else if (only === value) kept.push(value);
    else renamed.push({ when, gives: { kind: "value", value: only } });
  }
  const group = (members: Json[], gives: () => Mapping): Case[] =>
    members.length === 0 ? [] : [{ when: isOneOf(members, source), gives: gives() }];
  return [
    ...renamed,
    ...group(lost, () => todo(scope.wording.lostValues(lost, source, target))),
    ...group(kept, () => carry(source, target)),
  ];
}

/** For strings or numbers that are too many to list. */
export function deriveScalar(source: Place, target: Place, scope: Scope): Mapping {
  const inSource = (value: Json): boolean => fits(source.schema, value, source.root);
  const named = new Set(pairsAt(target, scope).map(([from]) => from));
  const renamed = deriveLiterals([...named].filter(inSource), source, target, scope);
  if (!canCarry(source, target))
    return choice(renamed, todo(scope.wording.changed(source, target)));

  const [kind] = alternativesOf(source.schema, source.root).map(kindOf);
  const shapes = alternativesOf(target.schema, target.root);
  const lists = shapes
    .filter((shape) => (kindOf(shape) ?? kind) === kind)
    .map((shape) => literalsOf(shape, target.root));
  if (lists.includes(undefined)) return choice(renamed, carry(source, target));
  // A range became an enum of the same values. The type checker must see each one to agree.
  const spelled = lists.flatMap((list) => list ?? []).filter(inSource);
  const cases = spelled.map((value): Case => {
    return { when: isOneOf([value], source), gives: { kind: "value", value } };
  });
  return exhaustive([...renamed, ...cases]) ?? carry(source, target);
}

export function isOneOf(values: Json[], { path }: Pick<Place, "path">): Condition {
  return values.map((value) => [{ is: "equal", at: path, value }]);
}

function pairsAt(target: Place, scope: Scope): [Json, Json][] {
  return scope.intent.values.find(({ path }) => samePath(path, target.path))?.pairs ?? [];
}
