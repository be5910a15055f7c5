// Rows that name no version of any tool. A kill in such a row stops nothing.
import type { VersionId } from "../core/catalog.js";
import { nearMiss } from "../core/near-miss.js";
import { quote } from "../core/text.js";
import type { RoutingFault, RoutingRow, RoutingTable } from "./table.js";

/** Each tool's version numbers, pruned ones included. */
type Versions = ReadonlyMap<string, readonly number[]>;

export function unmatchedRows(
  table: RoutingTable,
  versions: Versions,
): { id: VersionId; row: RoutingRow }[] {
  return Object.entries(table)
    .flatMap(([tool, rows]) =>
      Object.entries(rows).map(([key, row]) => ({ id: { tool, version: Number(key) }, row })),
    )
    .filter(({ id }) => !versions.get(id.tool)?.includes(id.version));
}

export function unmatchedFault({ tool, version }: VersionId, versions: Versions): RoutingFault {
  const numbers = versions.get(tool);
  if (numbers !== undefined) {
    const remedy = `Use one of: ${numbers.join(", ")}.`;
    return { at: [tool, String(version)], message: `${tool} has no v${version}.`, remedy };
  }
  const meant = nearMiss(tool, versions.keys());
  const advice = "Key each row by the tool's own name, then by the version's number.";
  return {
    at: [tool],
    message: `There is no tool ${quote(tool)}.`,
    remedy: meant === undefined ? advice : `Did you mean ${quote(meant)}? ${advice}`,
  };
}
