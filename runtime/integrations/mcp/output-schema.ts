import { sameJson } from "../../core/json.js";
import type { SchemaObject } from "../../core/schema-types.js";
import { onlyObjects, outputForClients } from "../../providers/index.js";
import { modernise } from "../../schema/modernise.js";
import type { Route } from "../../toolbox/resolve/routes.js";

/**
 * Under `stable`, a model that has just been given a new list may go on calling an older major, and
 * clients check that result against the new list's schema. So this admits the results of every major,
 * the listed one first. Undefined if one of them need not be an object.
 */
export function forEveryMajor(schema: SchemaObject, listed: Route): SchemaObject | undefined {
  const newestByMajor = new Map<number, SchemaObject | undefined>();
  for (const { linked } of listed.owner.routes.values()) {
    if (linked === undefined || linked.major === listed.linked?.major) continue;
    newestByMajor.set(linked.major, linked.contract.output);
  }
  const outputs = [modernise(schema)];
  for (const output of newestByMajor.values()) {
    if (output === undefined || !onlyObjects(output)) return undefined;
    const modern = modernise(outputForClients({ ...output, type: "object" }));
    if (!outputs.some((each) => sameJson(each, modern))) outputs.push(modern);
  }
  if (outputs.length === 1) return schema;
  // An `$id` keeps each one's references to itself, until `modernise` gathers their definitions.
  const anyOf = outputs.map((output, index) => ({ ...output, $id: `major-${index}` }));
  return modernise({ type: "object", anyOf });
}
