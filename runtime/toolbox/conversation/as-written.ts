import {
  acceptArguments,
  Failed,
  linksOf,
  readArguments,
  type ValidCall,
} from "../../call/index.js";
import { cloneJson } from "../../core/json-copy.js";
import {
  isJsonObject,
  own,
  sameJson,
  setOwn,
  type Json,
  type JsonObject,
} from "../../core/json.js";
import { follow, valueAt, type Path } from "../../core/path.js";
import { Matcher, type Shape } from "../../schema/view/index.js";
import type { RecordedCall } from "./find.js";

/**
 * A copy of a call's arguments as a model would write them: in the schema's order, and without
 * the defaults that the caller left out and this version fills in anyway. An older default stays.
 */
export function asWritten(validCall: ValidCall, call: RecordedCall): JsonObject {
  const { at, args } = validCall;
  const { shape: root, hasDefaults } = at.prepared;
  const matcher = new Matcher(root.root);
  const sent = hasDefaults ? readArguments(call.arguments) : null;
  const links = linksOf(validCall);
  const wasSent = (path: Path): boolean => {
    const older = links.reduceRight((newer, { declared }) => follow(newer, declared.back), path);
    return sent instanceof Failed || (valueAt(sent, older) ?? null) !== null;
  };

  function write(shape: Shape, value: Json, path: Path): Json {
    if (isJsonObject(value)) return writeFields(shape, value, path);
    if (!Array.isArray(value)) return value;
    const chosen = shape.choose(value, matcher);
    return value.map((item, index) => write(chosen.item(index), item, [...path, index]));
  }

  function writeFields(shape: Shape, value: JsonObject, path: Path): JsonObject {
    const chosen = shape.choose(value, matcher);
    const fields: JsonObject = {};
    for (const name of new Set([...chosen.names, ...Object.keys(value)])) {
      const field = own(value, name);
      if (field === undefined) continue;
      const isDefault = chosen.defaults.some(
        (one) => one.name === name && sameJson(one.value, field),
      );
      if (isDefault && !chosen.required.has(name) && !wasSent([...path, name])) continue;
      setOwn(fields, name, write(chosen.field(name), field, [...path, name]));
    }
    return fields;
  }

  const written = writeFields(root, args, []);
  if (!hasDefaults) return written;
  const again = acceptArguments(at, cloneJson(written));
  return !(again instanceof Failed) && sameJson(again.args, args) ? written : cloneJson(args);
}
