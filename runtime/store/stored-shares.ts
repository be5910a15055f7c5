// Where a store keeps each row's `share`. The first release refuses a table with a field that it does
// not know, and its commands write back only `table` and `history`. So the shares travel in one entry
// of the history that names no tool, which that release neither shows nor trims away.
import { isJsonObject, own, setOwn, type JsonObject } from "../core/json.js";
import type { Overrides, RoutingChange } from "./records.js";

const CARRIER = { tool: "", schema_version: 0, from: {}, by: "", at: "1970-01-01T00:00:00.000Z" };

function isCarrier({ tool }: RoutingChange): boolean {
  return tool === CARRIER.tool;
}

/** The text to store. A table with no share is written as the first release wrote it. */
export function writeOverrides({ table, history }: Overrides): string {
  const shares: JsonObject = {};
  const rest = { ...table };
  for (const [tool, version, { share, ...row }] of rowsOf(table)) {
    if (share === undefined) continue;
    putRow(shares, tool, version, { share });
    putRow(rest, tool, version, row);
  }
  const carriers = Object.keys(shares).length > 0 ? [{ ...CARRIER, to: shares }] : [];
  return JSON.stringify({ table: rest, history: [...carriers, ...history] });
}

/** Puts each share back in its row. */
export function withShares({ table, history }: Overrides): Overrides {
  const whole = { ...table };
  for (const [tool, version, share] of rowsOf(history.findLast(isCarrier)?.to ?? {})) {
    const rows = own(whole, tool) ?? {};
    const row = isJsonObject(rows) ? (own(rows, version) ?? {}) : undefined;
    // A row that is no object stays as it is, to be reported.
    if (isJsonObject(row)) putRow(whole, tool, version, { ...row, ...share });
  }
  return { table: whole, history: history.filter((change) => !isCarrier(change)) };
}

function rowsOf(table: JsonObject): [tool: string, version: string, row: JsonObject][] {
  return Object.entries(table).flatMap(([tool, rows]) =>
    Object.entries(isJsonObject(rows) ? rows : {}).flatMap(
      ([version, row]): ReturnType<typeof rowsOf> =>
        isJsonObject(row) ? [[tool, version, row]] : [],
    ),
  );
}

function putRow(table: JsonObject, tool: string, version: string, row: JsonObject): void {
  const rows = own(table, tool);
  setOwn<JsonObject[string]>(table, tool, { ...(isJsonObject(rows) && rows), [version]: row });
}
