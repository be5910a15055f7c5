// An adapter takes only a valid call, so what a partial answer key leaves out is filled in from samples.
import { acceptArguments, Failed, type LinkedVersion } from "../../../../runtime/call/index.js";
import { cloneJson } from "../../../../runtime/core/json-copy.js";
import {
  isJsonObject,
  mapValues,
  own,
  setOwn,
  type Json,
  type JsonObject,
} from "../../../../runtime/core/json.js";
import { Matcher, type Shape } from "../../../../runtime/schema/view/index.js";
import { samplesOf } from "./probe.js";

/** Valid calls that hold all of `given`, with as little else as can be first. */
export function* completions(version: LinkedVersion, given: JsonObject): Generator<JsonObject> {
  const isValid = (args: Json): args is JsonObject =>
    !(acceptArguments(version, cloneJson(args)) instanceof Failed);
  const whole: Json = given;
  if (isValid(whole)) return yield given;
  const { shape } = version.prepared;
  const matcher = new Matcher(shape.root);

  function fill(at: Shape, value: Json, sample: Json | undefined, isAll: boolean): Json {
    const chosen = at.choose(value, matcher);
    if (Array.isArray(value)) {
      const items = Array.isArray(sample) ? sample : [];
      return value.map((item, index) =>
        fill(chosen.item(index), item, items[index] ?? items[0], isAll),
      );
    }
    if (!isJsonObject(value) || !isJsonObject(sample)) return value;
    const filled = mapValues(value, (field, name) =>
      fill(chosen.field(name), field, own(sample, name), isAll),
    );
    for (const [name, field] of Object.entries(sample))
      if (!Object.hasOwn(value, name) && (isAll || chosen.required.has(name)))
        setOwn(filled, name, field);
    return filled;
  }

  // `required` does not tell all that a union or `dependentRequired` needs.
  for (const isAll of [false, true]) {
    for (const sample of samplesOf(version).calls) {
      const args = fill(shape, given, sample, isAll);
      if (isValid(args)) yield args;
    }
  }
}
