// `changes` as a person writes them, for a list that the file does not write out itself.
import type { Change } from "../../../runtime/core/changes.js";
import { changeCall } from "../change-call.js";
import { valueLiteral } from "../code.js";
import type { ToolSource } from "./tool-source.js";

/** A change whose function the file does not import is written as the value that it returns. */
export function changesCode(source: ToolSource, changes: Change[]): string {
  const items = changes.map((change) => {
    const name = source.importedAs("toolpin", change.kind);
    return name === undefined ? valueLiteral(change) : changeCall(change, name);
  });
  return `[${items.join(", ")}]`;
}
