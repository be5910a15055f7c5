// A pin may move while the run's messages do not. What would the run then make of a pending call?
import { linksBetween, type Link } from "../../../call/index.js";
import { own, sameJson } from "../../../core/json.js";
import type { Schema, SchemaObject } from "../../../core/schema-types.js";
import { withoutWording } from "../../../schema/keywords.js";
import { mapSubschemas } from "../../../schema/walk.js";
import { wireName } from "../../resolve/names.js";
import type { Route } from "../../resolve/routes.js";
import type { Style } from "../bundles.js";
import type { Pinned } from "../start-pins.js";
import { storedTagOf, type StoredPin } from "../stored-pins.js";

/** Whether a call that was written for `origin` means the same if it is read in `target`, a later version. */
export function readsAlike(origin: Route, target: Pinned, { strict }: Style): boolean {
  if (origin.owner !== target.owner || origin.major !== target.major) return false;
  // Of the steps that are pruned, only their major is known.
  const first = origin.linked ?? origin.owner.routes.get(origin.owner.versions[0] ?? 0)?.linked;
  const links = first === undefined ? [] : linksBetween(first, target.linked);
  return links.every((link) => keepsArguments(link) && (!strict || keepsSpelling(link)));
}

/** Whether a call that follows the pin's listing is refused in `target`, by its name or its tag. */
export function isToldApart(pin: StoredPin, target: Pinned, { scheme }: Style): boolean {
  if (scheme === "plain") return false;
  if (target.owner.name !== pin.tool) return true;
  if (scheme === "stable") return !sameJson(storedTagOf(scheme, target), pin.tag);
  if (scheme === "tagged") return target.version !== pin.version;
  return wireName(scheme, target.owner.entry, target.version) !== pin.name;
}

function keepsArguments({ step }: Link): boolean {
  return step.derived === true && !step.backfills?.length && !step.ignores?.length;
}

/** Strict mode spells a value by its schema, so a wider schema may read the same text otherwise. */
function keepsSpelling({ from, to }: Link): boolean {
  return sameJson(assertionsOf(from.input, from.input), assertionsOf(to.input, from.input));
}

/** The assertions of `schema`, without the fields that `older` lacks. */
function assertionsOf(schema: Schema, older: unknown): Schema {
  if (typeof schema === "boolean") return schema;
  const node: SchemaObject = withoutWording(schema, "$defs");
  if (node.properties !== undefined) {
    const isOld = ([name]: [string, Schema]): boolean =>
      childOf(older, ["properties", name]) !== undefined;
    node.properties = Object.fromEntries(Object.entries(node.properties).filter(isOld));
  }
  return mapSubschemas(node, (child, slot) => assertionsOf(child, childOf(older, slot)));
}

function childOf(schema: unknown, slot: readonly (string | number)[]): unknown {
  return slot.reduce<unknown>((parent, key) => own(Object(parent), String(key)), schema);
}
