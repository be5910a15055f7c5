import { tooDeep } from "../../call/read/arguments.js";
import { failed, type Failed } from "../../call/result.js";
import { NotJson } from "../../core/json-copy.js";
import { parseWithin } from "../../core/json-text/read.js";
import {
  isJsonObject,
  own,
  sameJson,
  setOwn,
  type Json,
  type JsonObject,
} from "../../core/json.js";
import { DEFAULT_LIMITS, type Limits } from "../../core/limits.js";
import { EACH, type Path } from "../../core/path.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { nameOf, showPath } from "../../core/text.js";
import { asObject, declaredTypes, listedBy } from "../../schema/keywords.js";
import { visitFields } from "../../schema/view/index.js";
import type { Alias } from "../schema/aliases.js";
import type { Undo } from "../tool-list.js";
import type { Report } from "../unsupported.js";
import { alternatives, NULL_MARKER, takesKind, type StrictSchema } from "./strict-schema.js";

/**
 * Reads arguments back through a strict schema. In a union it follows every branch that the value
 * may be meant for, and changes only what all of them agree on.
 */
export function undoStrict(
  { schema: root, optional, encoded, nullMarkers }: StrictSchema,
  aliases: Alias[],
): Undo {
  const opened = new Map<Schema, SchemaObject[]>();
  function open(schema: Schema): SchemaObject[] {
    const nodes = opened.get(schema) ?? alternatives(schema, root);
    opened.set(schema, nodes);
    return nodes;
  }

  /** For a call that breaks the strict schema: whether this branch has all of its fields and tags. */
  function resembles(node: SchemaObject, value: Json): boolean {
    if (!isJsonObject(value)) return true;
    return Object.entries(value).every(([name, member]) => {
      const field = own(node.properties, name);
      return field && open(field).some((one) => !listedBy(one) || takesKind(one, member));
    });
  }

  return (args, limits = DEFAULT_LIMITS, onUnread) => {
    // Without this, a union inside recursion would cost twice as much at each level.
    const verdicts = new Map<Json, Map<SchemaObject, boolean>>();

    function matches(node: SchemaObject, value: Json): boolean {
      if (!takesKind(node, value)) return false;
      if (typeof value !== "object" || value === null) return true;
      const known = verdicts.get(value) ?? new Map<SchemaObject, boolean>();
      const verdict = known.get(node) ?? membersMatch(node, value);
      verdicts.set(value, known.set(node, verdict));
      return verdict;
    }

    function membersMatch(node: SchemaObject, value: Json[] | JsonObject): boolean {
      const fit = (schema: Schema | undefined, member: Json): boolean =>
        schema !== undefined && open(schema).some((one) => matches(one, member));
      if (Array.isArray(value)) return value.every((item) => fit(node.items, item));
      return (
        (node.required ?? []).every((name) => Object.hasOwn(value, name)) &&
        Object.entries(value).every(([name, member]) => fit(own(node.properties, name), member))
      );
    }

    function meant(schemas: Schema[], value: Json): SchemaObject[] {
      const nodes = [...new Set(schemas.flatMap(open))].filter((node) => takesKind(node, value));
      if (nodes.length < 2) return nodes;
      const exact = nodes.filter((node) => matches(node, value));
      const likely = exact.length > 0 ? exact : nodes.filter((node) => resembles(node, value));
      return likely.length > 0 ? likely : nodes;
    }

    function restore(schemas: Schema[], value: Json, path: Path): Json {
      if (typeof value !== "object" && encoded.size === 0) return value;
      const nodes = meant(schemas, value);
      if (nodes.length === 0) return value;
      if (Array.isArray(value)) {
        const items = nodes.map((node) => node.items ?? true);
        return value.map((item, index) => restore(items, item, [...path, index]));
      }
      if (nodes.every((node) => nullMarkers.has(node)) && sameJson(value, NULL_MARKER)) return null;
      if (isJsonObject(value)) return restoreFields(nodes, value, path);
      const isJsonText = typeof value === "string" && nodes.every((node) => encoded.has(node));
      return isJsonText ? decode(value, path) : value;
    }

    /** Text that holds no object within the limits stays text. */
    function decode(text: string, path: Path): Json {
      try {
        const value = parseWithin(text, { ...limits, maxDepth: limits.maxDepth - path.length });
        if (isJsonObject(value)) return value;
        onUnread?.(path, undefined);
      } catch (thrown) {
        onUnread?.(path, thrown);
      }
      return text;
    }

    function restoreFields(nodes: SchemaObject[], value: JsonObject, path: Path): JsonObject {
      const restored: JsonObject = {};
      for (const [name, member] of Object.entries(value)) {
        const fields = nodes
          .map((node) => own(node.properties, name))
          .filter((f) => f !== undefined);
        const absent = member === null && fields.length > 0 && fields.every((f) => optional.has(f));
        if (!absent) setOwn(restored, name, restore(fields, member, [...path, name]));
      }
      return restored;
    }

    const restored = restore([root], args, []);
    // Shallowest first, since a parent may have two names as well.
    for (const alias of aliases.toReversed()) keepOneName(restored, alias.parent, alias, aliases);
    return restored;
  };
}

/** With no null marker, a nullable field with two names must be sent under both; the spare one is `null`. */
function keepOneName(value: Json | undefined, rest: Path, alias: Alias, aliases: Alias[]): void {
  if (typeof value !== "object" || value === null) return;
  const [segment, ...deeper] = rest;
  if (segment !== undefined) {
    const depth = alias.parent.length - rest.length;
    const older = aliases.find((one) => one.parent.length === depth && one.name === segment)?.older;
    for (const [key, member] of Object.entries(value)) {
      const onPath = segment === EACH || key === String(segment) || key === older;
      if (onPath) keepOneName(member, deeper, alias, aliases);
    }
  } else if (isJsonObject(value)) {
    const names = [alias.older, alias.name];
    const spare = names.find((name) => own(value, name) === null);
    if (spare !== undefined && names.every((name) => Object.hasOwn(value, name)))
      delete value[spare];
  }
}

type Callee = { tool: string; version?: number };

const FAULTS: Partial<Record<NotJson["reason"], string>> = {
  number: "holds a number too large to be held exactly",
  repeat: "holds a key twice, with different values",
};

/**
 * Applies `undo`, and refuses the first string that should hold an object and does not. Left to
 * validation, the error would ask for an object, where the strict schema lets the model send only a string.
 */
export function undoArguments(
  undo: Undo,
  args: Json,
  callee: Callee,
  limits: Limits = DEFAULT_LIMITS,
): Json | Failed {
  let refusal: Failed | undefined;
  const undone = undo(args, limits, (path, thrown) => {
    refusal ??= unread(path, thrown, limits, callee);
  });
  return refusal ?? undone;
}

function unread(path: Path, thrown: unknown, limits: Limits, callee: Callee): Failed {
  const reason = thrown instanceof NotJson ? thrown.reason : undefined;
  if (reason === "depth") return tooDeep(limits, callee);
  const fault = (reason && FAULTS[reason]) ?? "does not hold a valid JSON object";
  const message = `${nameOf(path)} ${fault}.`;
  const details = [{ path: showPath(path), message }];
  const hint = `Send ${nameOf(path)} as a string that holds one whole JSON object.`;
  return failed("schema_mismatch", callee, { message, details, hint }, { paths: [path] });
}

type Relation = (a: Schema, b: Schema) => boolean;

/** Reports each union where one value fits two branches, and is undone differently by them. */
export function reportAmbiguity(
  { schema: root, optional, encoded, nullMarkers }: StrictSchema,
  report: Report,
): void {
  const memberPairs = (a: SchemaObject, b: SchemaObject): [Schema, Schema][] =>
    a.items !== undefined && b.items !== undefined
      ? [[a.items, b.items]]
      : Object.entries(a.properties ?? {}).flatMap(([name, field]): [Schema, Schema][] => {
          const other = own(b.properties, name);
          return other === undefined ? [] : [[field, other]];
        });

  const anyPair = (
    a: Schema,
    b: Schema,
    test: (x: SchemaObject, y: SchemaObject) => boolean,
  ): boolean => alternatives(a, root).some((x) => alternatives(b, root).some((y) => test(x, y)));

  function canOverlap(a: SchemaObject, b: SchemaObject): boolean {
    if (!sharesKind(a, b)) return false;
    if (a.properties === undefined || b.properties === undefined) return true;
    const required = [...(a.required ?? []), ...(b.required ?? [])];
    return required.every((name) => {
      const [one, other] = [own(a.properties, name), own(b.properties, name)];
      return one !== undefined && other !== undefined && overlap(one, other);
    });
  }

  // A recursive pair that is still being compared is assumed to overlap, which is the safe side.
  const overlap: Relation = memoised(true, (a, b) => anyPair(a, b, canOverlap));

  function conflict(first: Schema, second: Schema): boolean {
    const seen = pairMap<boolean>();
    const takesNull = (field: Schema): boolean =>
      alternatives(field, root).some((node) => takesKind(node, null));
    const differ: Relation = (a, b) => {
      if (a === b || seen(a).has(b)) return false;
      seen(a).set(b, true);
      if (optional.has(a) !== optional.has(b) && takesNull(a) && takesNull(b)) return true;
      return anyPair(
        a,
        b,
        (x, y) =>
          canOverlap(x, y) &&
          ([encoded, nullMarkers].some((marked) => marked.has(x) !== marked.has(y)) ||
            memberPairs(x, y).some((pair) => differ(...pair))),
      );
    };
    return differ(first, second);
  }

  visitFields(root, ({ anyOf = [] }, path) => {
    if (!anyOf.some((a, index) => anyOf.slice(index + 1).some((b) => conflict(a, b)))) return;
    report(
      path,
      "In strict mode one value would fit two branches of this union, and mean different things in them.",
      "Give each branch a required field with a literal of its own, or turn strict off.",
    );
  });
}

function sharesKind(a: SchemaObject, b: SchemaObject): boolean {
  const literals = listedBy(a) ?? listedBy(b);
  if (literals) return literals.some((literal) => takesKind(a, literal) && takesKind(b, literal));
  const kinds = (node: Schema): string[] =>
    (declaredTypes(asObject(node)) ?? []).map((type) => (type === "integer" ? "number" : type));
  return kinds(a).some((kind) => kinds(b).includes(kind));
}

function pairMap<Value>(): (first: Schema) => Map<Schema, Value> {
  const rows = new Map<Schema, Map<Schema, Value>>();
  return (first) => {
    const row = rows.get(first) ?? new Map<Schema, Value>();
    rows.set(first, row);
    return row;
  };
}

function memoised(assumed: boolean, decide: Relation): Relation {
  const known = pairMap<boolean>();
  return (a, b) => {
    if (!known(a).has(b)) known(a).set(b, assumed).set(b, decide(a, b));
    return known(a).get(b) ?? assumed;
  };
}
