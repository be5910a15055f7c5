// The routing overrides that a store holds, with their history.
import { isRecord, type JsonObject } from "../core/json.js";
import { readRecord } from "./records.js";
import type { StoredRouting } from "./store.js";

export type RoutingChange = {
  tool: string;
  schema_version: number;
  /** The fields that changed: their effective values before, and what was set. */
  from: JsonObject;
  to: JsonObject;
  by: string;
  at: string;
};

export type Overrides = {
  /** In the shape of routing.json. */
  table: JsonObject;
  /** Oldest first. */
  history: RoutingChange[];
};

export function readOverrides({ revision, text }: StoredRouting): Overrides {
  if (revision === 0) return { table: {}, history: [] };
  return readRecord(
    "routing table",
    text,
    (value): value is Overrides =>
      isRecord(value) &&
      isRecord(value.table) &&
      Array.isArray(value.history) &&
      value.history.every(isChange),
  );
}

function isChange(value: unknown): boolean {
  return (
    isRecord(value) &&
    isRecord(value.from) &&
    isRecord(value.to) &&
    typeof value.by === "string" &&
    typeof value.at === "string" &&
    !Number.isNaN(Date.parse(value.at))
  );
}
