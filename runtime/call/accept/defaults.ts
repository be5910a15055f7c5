import { cloneJson } from "../../core/json-copy.js";
import { isJsonObject, own, setOwn, type Json, type JsonObject } from "../../core/json.js";
import { keysOf, valueAt } from "../../core/path.js";
import { Matcher, type Default, type Shape } from "../../schema/view/index.js";
import type { Input } from "../input.js";

/** How often a value is validated to find the defaults that it can take. The rest are left out. */
const MOST_TRIALS = 100;

/**
 * `value` with the version's defaults, short of those that would make it invalid. Unless the value
 * `isOwned`, each object on the way to a default is copied.
 */
export function fillDefaults(input: Input, value: JsonObject, isOwned: boolean): JsonObject {
  const { shape, hasRiskyDefaults, accepts } = input;
  const filler = new Filler(new Matcher(shape.root, true), isOwned && !hasRiskyDefaults);
  const filled = filler.fillFields(shape, value);
  if (!hasRiskyDefaults || filled === value || accepts(filled)) return filled;
  return accepts(value) ? keepValid(value, cloneJson(filled), accepts) : value;
}

class Filler {
  /** The object defaults whose own fields are being filled in. In a recursive schema, this ends the loop. */
  private expanding: Json[] | undefined;

  constructor(
    private readonly matcher: Matcher,
    private readonly inPlace: boolean,
  ) {}

  fillFields(shape: Shape, value: JsonObject): JsonObject {
    const chosen = shape.choose(value, this.matcher);
    const reach = chosen.defaulted;
    if (reach === null) return value;
    let filled = value;
    if (reach.others) {
      for (const name of Object.keys(value)) {
        filled = this.fillField(chosen.field(name), name, value, filled);
      }
    } else {
      for (const field of reach.fields) {
        filled = this.fillField(field.shape, field.name, value, filled);
      }
    }
    for (const entry of chosen.defaults) {
      if (Object.hasOwn(value, entry.name) || this.expanding?.includes(entry.value)) continue;
      filled = this.write(value, filled, entry.name, this.expand(chosen, entry));
    }
    return filled;
  }

  private fill(shape: Shape, value: Json): Json {
    if (typeof value !== "object" || value === null || shape.defaulted === null) return value;
    if (!Array.isArray(value)) return this.fillFields(shape, value);
    const chosen = shape.choose(value, this.matcher);
    let filled = value;
    value.forEach((item, index) => {
      const next = this.fill(chosen.item(index), item);
      if (next === item) return;
      if (filled === value) filled = value.slice();
      filled[index] = next;
    });
    return filled;
  }

  private fillField(shape: Shape, name: string, value: JsonObject, filled: JsonObject): JsonObject {
    const field = own(value, name);
    if (field === undefined) return filled;
    const next = this.fill(shape, field);
    return next === field ? filled : this.write(value, filled, name, next);
  }

  private expand(parent: Shape, entry: Default): Json {
    if (typeof entry.value !== "object" || entry.value === null) return entry.value;
    (this.expanding ??= []).push(entry.value);
    const expanded = this.fill(parent.field(entry.name), cloneJson(entry.value));
    this.expanding.pop();
    return expanded;
  }

  private write(value: JsonObject, filled: JsonObject, name: string, field: Json): JsonObject {
    const target = filled === value && !this.inPlace ? copyFields(value) : filled;
    setOwn(target, name, field);
    return target;
  }
}

/** Adding a field to an object made by spreading is several times slower than this. */
function copyFields(value: JsonObject): JsonObject {
  const copy: JsonObject = {};
  for (const name in value) setOwn(copy, name, value[name] ?? null);
  return copy;
}

type Addition = { holder: JsonObject; name: string; value: Json };

/** Takes the additions out of `filled`, then puts back, half by half, those that keep it valid. */
function keepValid(value: JsonObject, filled: JsonObject, accepts: Input["accepts"]): JsonObject {
  const remove = ({ holder, name }: Addition): boolean => delete holder[name];
  let trials = 0;
  const restore = (additions: Addition[]): void => {
    if (++trials > MOST_TRIALS) return;
    for (const addition of additions) setOwn(addition.holder, addition.name, addition.value);
    if (accepts(filled)) return;
    additions.forEach(remove);
    if (additions.length === 1) return;
    const half = Math.ceil(additions.length / 2);
    restore(additions.slice(0, half));
    restore(additions.slice(half));
  };
  const additions = [...findAdditions(value, filled)];
  additions.forEach(remove);
  restore(additions);
  return filled;
}

function* findAdditions(before: Json, after: Json): Generator<Addition> {
  for (const key of keysOf(after)) {
    const [old, value = null] = [valueAt(before, [key]), valueAt(after, [key])];
    if (old !== undefined) yield* findAdditions(old, value);
    else if (isJsonObject(after)) yield { holder: after, name: String(key), value };
  }
}
