import type { Change } from "../../runtime/core/changes.js";
import { valueLiteral } from "./code.js";

/** A change as a person writes it. `name` is what the file calls its function. */
export function changeCall(change: Change, name: string = change.kind): string {
  const values = argumentsOf(change).map((one) => valueLiteral(one));
  return `${name}(${values.join(", ")})`;
}

function argumentsOf(change: Change): unknown[] {
  const options = {
    ...(change.kind === "renamed" && change.alias && { alias: true }),
    ...(change.kind === "dropped" && change.ignore && { ignore: true }),
    ...(change.kind === "dropped" && change.as !== undefined && { as: change.as }),
    ...(change.side === "output" && { side: change.side }),
    ...(change.id !== undefined && { id: change.id }),
  };
  const rest = Object.keys(options).length > 0 ? [options] : [];
  if (change.kind === "renamed") return [change.from, change.to, ...rest];
  if (change.kind === "backfilled") return [change.path, change.value, ...rest];
  if (change.kind === "renamedValues") return [change.path, change.values, ...rest];
  return [change.path, ...rest];
}
