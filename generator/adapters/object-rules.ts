// What an object asks beyond its fields one by one: rules across fields, and undeclared fields.
import { mapValues, sameJson } from "../../runtime/core/json.js";
import { samePath } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { fieldSchemas, fieldsOf, isClosed } from "../../runtime/schema/view/index.js";
import { mapSubschemas } from "../../runtime/schema/walk.js";
import type { Side } from "../analysis/diff/finding.js";
import {
  carries,
  isWhole,
  outcomesOf,
  todo,
  type Case,
  type Field,
  type ObjectMapping,
} from "./mapping.js";
import { canCarry, findOrigin, type Scope, type Shape } from "./scope.js";
import { acceptsAnything, conditionalFieldsOf, rulesOf } from "./shapes.js";

type Rebuilt = {
  source?: Shape;
  target: Shape;
  fields: Field[];
  /** Fields that the adapter adds, removes or alters. */
  changed: Set<string>;
};

/** A field's name in the target; none if the adapter adds or removes it or, with `byValue`, alters it. */
type NewName = (name: string, byValue: boolean) => string | undefined;

/** A todo, unless what the adapter builds is proved to meet the target's rules. */
export function brokenRules(rebuilt: Rebuilt, scope: Scope): Case[] {
  const { source, target } = rebuilt;
  const broken = meetsRules(rebuilt, scope) ? [] : Object.keys(rulesOf(target.schema));
  const losesOthers =
    source !== undefined &&
    describesOthers(source) &&
    !(scope.side === "output" && isClosed(target.schema)) &&
    !canCarry(othersShape(source), othersShape(target));
  if (losesOthers) broken.push("additionalProperties");
  if (!meetsPatterns(rebuilt, scope)) broken.push("patternProperties");
  return broken.length === 0
    ? []
    : [{ when: [[]], gives: todo(scope.wording.rules(target.path, broken)) }];
}

/** A todo for fields that a condition describes, where the adapter or its reader would lose them. */
export function lostConditionals(source: Shape, target: Shape, { side, wording }: Scope): Case[] {
  const conditional = ({ schema, root }: Shape): string[] => conditionalFieldsOf(schema, root);
  const declares = (shape: Shape, name: string): boolean =>
    fieldsOf(shape.schema).has(name) || conditional(shape).includes(name);
  const isLeftOut = (name: string): boolean =>
    othersOf(source, target, side)?.except.includes(name) ?? true;
  const lost =
    side === "input"
      ? conditional(source).filter((name) => !declares(target, name))
      : conditional(target).filter((name) => declares(source, name) && isLeftOut(name));
  return lost.map((name) => ({
    when: [[]],
    gives: todo(wording.conditional([...target.path, name])),
  }));
}

/** The undeclared fields that a rebuilt object keeps. Among arguments, the runtime carries most. */
export function othersOf(source: Shape, target: Shape, side: Side): ObjectMapping["others"] {
  if (isClosed(source.schema) || isClosed(target.schema)) return undefined;
  const declared = [...fieldsOf(source.schema).keys()];
  if (side === "input") {
    const isFreeForm = declared.length === 0 && source.path.length > 0;
    return isFreeForm ? { from: source.path, except: [] } : undefined;
  }
  const except = [...new Set([...declared, ...fieldsOf(target.schema).keys()])];
  const fit = canCarry(othersShape(source), othersShape(target));
  return fit ? { from: source.path, except } : undefined;
}

/** A declared field must also fit each of `patternProperties` that matches its name. */
function meetsPatterns({ source, target, fields, changed }: Rebuilt, scope: Scope): boolean {
  const { patternProperties } = target.schema;
  const wereMet = sameJson(source?.schema.patternProperties, patternProperties);
  const root = scope.parents[0]?.root ?? {};
  return fields.every(
    (field) =>
      (wereMet && !changed.has(field.name)) ||
      fieldSchemas({ patternProperties }, field.name).every((schema) =>
        canCarry({ ...target, schema: imageOf(field, scope), root }, { ...target, schema }),
      ),
  );
}

function describesOthers({ schema, root }: Shape): boolean {
  const rest = schema.additionalProperties ?? true;
  return schema.patternProperties !== undefined || !(rest === false || acceptsAnything(rest, root));
}

function othersShape(shape: Shape): Shape {
  const { patternProperties, additionalProperties, unevaluatedProperties } = shape.schema;
  const rest = additionalProperties ?? unevaluatedProperties ?? true;
  const schema: SchemaObject = {
    type: "object",
    additionalProperties: acceptsAnything(rest, shape.root) || rest,
    ...(patternProperties && { patternProperties }),
  };
  return { ...shape, schema };
}

function meetsRules({ source, target, fields, changed }: Rebuilt, scope: Scope): boolean {
  const wanted = rulesOf(target.schema);
  if (Object.keys(wanted).length === 0) return true;
  const had = rulesOf(source?.schema ?? {});
  const newName: NewName = (name, byValue) => {
    const path = [...(source?.path ?? []), name];
    const field = fields.find(({ mirrors }) => mirrors && samePath(mirrors, path));
    if (field === undefined) return changed.has(name) ? undefined : name;
    // A field that already has a todo should not cause a second one, about the rules.
    const isKept = !byValue || carries(field, path) || !outcomesOf(field).every(isWhole);
    return isKept ? field.name : undefined;
  };
  const kept = changed.size === 0 ? had : carriedRules(had, newName);
  if (source && canCarry({ ...source, schema: kept }, { ...target, schema: wanted })) return true;
  const built: SchemaObject = {
    ...kept,
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field.name, imageOf(field, scope)])),
    required: fields.filter(({ otherwise }) => otherwise).map(({ name }) => name),
    additionalProperties: false,
  };
  const root = scope.parents[0]?.root ?? {};
  return canCarry({ ...target, schema: built, root }, { ...target, schema: wanted });
}

/** A schema for whatever the adapter may put in a field. */
function imageOf(field: Field, scope: Scope): Schema {
  const anyOf = outcomesOf(field).map((outcome): Schema => {
    if (outcome.kind === "value") return { const: outcome.value };
    return outcome.kind === "carry"
      ? (findOrigin(outcome.from, scope)?.place.schema ?? true)
      : true;
  });
  return { anyOf };
}

/** Keywords, such as `minProperties`, that depend on fields without naming them. */
const SWEEPING = /^(m..Properties|propertyNames|enum|const|\$ref)$|^(additional|pattern|uneval)/;

/** The rules under the fields' new names; none, if they speak of a field that has no new name. */
function carriedRules(rules: SchemaObject, newName: NewName): SchemaObject {
  let holds = true;
  const renameFor =
    (byValue: boolean) =>
    (name: string): string => {
      const renamed = newName(name, byValue);
      holds &&= renamed !== undefined;
      return renamed ?? name;
    };
  const rename = renameFor(false);
  const rekey = <T>(record: Record<string, T>, key = rename): Record<string, T> =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [key(name), value]));
  const convert = (schema: SchemaObject): SchemaObject => {
    holds &&= !Object.keys(schema).some((keyword) => SWEEPING.test(keyword));
    const node = mapSubschemas(schema, (child, [keyword]) =>
      typeof child === "boolean" || keyword === "properties" ? child : convert(child),
    );
    node.required &&= node.required.map(rename);
    node.properties &&= rekey(node.properties, renameFor(true));
    node.dependentSchemas &&= rekey(node.dependentSchemas);
    node.dependentRequired &&= mapValues(rekey(node.dependentRequired), (names) =>
      names.map(rename),
    );
    return node;
  };
  const converted = convert(rules);
  return holds ? converted : {};
}
