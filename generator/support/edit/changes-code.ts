// `changes` as a person writes them, for a list that the file does not write out itself.
import type { Change } from "../../../runtime/core/define.js";
import { valueLiteral } from "../code.js";
import type { ToolSource } from "./tool-source.js";

/** A change whose function the file does not import is written as the value that it returns. */
export function changesCode(source: ToolSource, changes: Change[]): string {
  const items = changes.map((change) => {
    const name = source.importedAs("toolpin", change.kind);
    if (name === undefined) return valueLiteral(change);
    return `${name}(${argumentsOf(change)
      .map((one) => valueLiteral(one))
      .join(", ")})`;
  });
  return `[${items.join(", ")}]`;
}

function argumentsOf(change: Change): unknown[] {
  const options = {
    ...(change.kind === "renamed" && change.alias && { alias: true }),
    ...(change.kind === "dropped" && change.ignore && { ignore: true }),
    ...(change.kind === "dropped" && change.as !== undefined && { as: change.as }),
    ...(change.side === "output" && { side: change.side }),
  };
  const rest = Object.keys(options).length > 0 ? [options] : [];
  if (change.kind === "renamed") return [change.from, change.to, ...rest];
  if (change.kind === "backfilled") return [change.path, change.value, ...rest];
  if (change.kind === "renamedValues") return [change.path, change.values, ...rest];
  return [change.path, ...rest];
}
