// Reading what keys.ts describes. A record that cannot be read is an error, never an absence.
import { parseDocument } from "../core/json-text/read.js";
import { isRecord } from "../core/json.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { BundleRecord, DeployRecord, LeaseRecord, Series, WriterRecord } from "./keys.js";
import { STORE_FORMAT } from "./store.js";

/** The highest time that a `Date` can hold. */
const LAST_DATE = 8.64e15;

export function readRecord<T>(what: string, text: string, fits: (value: unknown) => value is T): T {
  try {
    const value = parseDocument(text);
    if (fits(value)) return value;
  } catch {
    // Reported below, like any other damage.
  }
  throw damaged(what, text);
}

/** A time or an amount that is no number would pass every comparison as "not recent". */
export function requireNumbers(what: string, key: string, ...values: unknown[]): void {
  if (!values.every((value) => typeof value === "number" && Math.abs(value) <= LAST_DATE)) {
    throw damaged(what, key);
  }
}

function damaged(what: string, text: string): ToolpinError {
  return new ToolpinError(
    "store_unavailable",
    `The store holds a damaged ${what}: ${JSON.stringify(text.slice(0, 80))}. Repair or delete it.`,
  );
}

function has(value: unknown, types: Record<string, "string" | "number">): boolean {
  return (
    isRecord(value) && Object.entries(types).every(([key, type]) => typeof value[key] === type)
  );
}

export function readLease(text: string): LeaseRecord {
  return readRecord("lease", text, (value): value is LeaseRecord =>
    has(value, { bundle: "string", agent: "string", expires_at: "number" }),
  );
}

export function readWriter(text: string): WriterRecord {
  return readRecord("process record", text, (value): value is WriterRecord =>
    has(value, { id: "string", through: "number", interval_ms: "number" }),
  );
}

export function readBundle(text: string): BundleRecord {
  return readRecord(
    "bundle",
    text,
    (value): value is BundleRecord =>
      isRecord(value) &&
      typeof value.id === "string" &&
      isRecord(value.checkpoint) &&
      isPins(value.pins),
  );
}

export function readDeploy(text: string): DeployRecord {
  return readRecord(
    "deploy",
    text,
    (value): value is DeployRecord =>
      isRecord(value) && typeof value.id === "string" && isPins(value.newest),
  );
}

function isPins(value: unknown): boolean {
  return isRecord(value) && Object.values(value).every(Number.isInteger);
}

export function readCountKey(key: string): Series & { signal: string } {
  const [tool, version, agent, signal] = readRecord(
    "counter",
    key,
    (value): value is [string, number, string, string] =>
      Array.isArray(value) &&
      value.map((part) => typeof part).join() === "string,number,string,string",
  );
  return { tool, version, agent, signal };
}

export function wrongFormat(place: string, found: unknown): ToolpinError {
  return new ToolpinError(
    "store_unavailable",
    `The store at ${place} has format ${String(found)}, and this toolpin reads format ${STORE_FORMAT}. Upgrade toolpin.`,
  );
}
