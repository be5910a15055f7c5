import { isRecord, own, setOwn } from "../core/json.js";
import { ToolpinError } from "../core/toolpin-error.js";

const STATUSES = ["shadow", "active", "deprecated", "retired", "rejecting", "deleted"] as const;
export type Status = (typeof STATUSES)[number];

export type Kill = "temporary" | "permanent";

/** What is said about one version. In an override, `null` clears the field of the table below. */
export type RoutingRow = {
  status?: Status | null;
  /** Refuses calls sent in this version, whatever its status. */
  killed?: Kill | null;
  /** An ISO 8601 date (UTC), or a time with its zone. From then on the row acts as `rejecting`. */
  sunset_at?: string | null;
  migration_url?: string | null;
  /** Sends this version's calls, unadapted, to `versionHandlers[tool][version]`. */
  handler?: "own" | null;
  /** The percentage of new runs that are offered this version. The rest get the version before. */
  share?: number | null;
};

/** Rows by tool name, then by version number. */
export type RoutingTable = Record<string, Record<string, RoutingRow>>;

type Spelt = Omit<RoutingRow, "status" | "killed"> & {
  status?: Status | "warned" | "shimmed" | "removed" | null;
  killed?: Kill | false | null;
};

/** A table as people may write it, before other spellings are folded. */
export type WrittenRouting = Record<string, Record<string, Spelt>>;

export type RoutingFault = { at: string[]; message: string; remedy: string };

const STATUS_SPELLINGS = new Map<string, Status>([
  ...STATUSES.map((status): [string, Status] => [status, status]),
  ["warned", "deprecated"],
  ["shimmed", "retired"],
  ["removed", "deleted"],
]);

// A time with no zone would mean a different moment on each host.
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

type Field = {
  read?(text: string): RoutingRow | undefined;
  readNumber?(value: number): RoutingRow | undefined;
  remedy: string;
};

const FIELDS: Record<keyof RoutingRow, Field> = {
  status: {
    read(text) {
      const status = STATUS_SPELLINGS.get(text.toLowerCase());
      return status && { status };
    },
    remedy: `Use one of: ${STATUSES.join(", ")}.`,
  },
  killed: {
    read(text) {
      const killed = text.toLowerCase();
      return killed === "temporary" || killed === "permanent" ? { killed } : undefined;
    },
    remedy: 'Use "temporary" or "permanent", or null to lift a kill.',
  },
  sunset_at: {
    read: (text) => (isMoment(text.toUpperCase()) ? { sunset_at: text.toUpperCase() } : undefined),
    remedy: 'Use a date such as "2031-06-30", or a time with its zone: "2031-06-30T17:00:00Z".',
  },
  migration_url: {
    read: (text) => (text === "" ? undefined : { migration_url: text }),
    remedy: "Use the address of a page that explains the move, as a string.",
  },
  handler: {
    read: (text) => (text.toLowerCase() === "own" ? { handler: "own" } : undefined),
    remedy: 'Use "own", or null for the shared handler.',
  },
  share: {
    readNumber: (share) => (share >= 0 && share <= 100 ? { share } : undefined),
    remedy: "Use a number from 0 to 100: the percentage of new runs that get this version.",
  },
};

function isMoment(text: string): boolean {
  const day = MOMENT.exec(text)?.[1];
  if (day === undefined || Number.isNaN(Date.parse(text))) return false;
  // Date.parse rolls 30 February over into March.
  return new Date(day).toISOString().startsWith(day);
}

/**
 * Reads a table and folds other spellings. `table` holds the parts that were sound; do not put it
 * to use unless `faults` is empty. Rows for tools and versions that a deploy lacks are no fault.
 */
export function parseRouting(value: unknown): { table: RoutingTable; faults: RoutingFault[] } {
  const table: RoutingTable = {};
  const faults: RoutingFault[] = [];
  for (const [tool, versions] of entriesAt([], value, faults)) {
    const rows: Record<string, RoutingRow> = {};
    for (const [version, row] of entriesAt([tool], versions, faults)) {
      if (/^[1-9]\d{0,8}$/.test(version)) {
        rows[version] = parseRow([tool, version], row, faults);
      } else {
        faults.push({
          at: [tool, version],
          message: `${describeValue(version)} is not a version number.`,
          remedy: 'Key each row by its number alone, such as "2".',
        });
      }
    }
    setOwn(table, tool, rows);
  }
  return { table, faults };
}

function parseRow(at: string[], value: unknown, faults: RoutingFault[]): RoutingRow {
  const row: RoutingRow = {};
  for (const [key, given] of entriesAt(at, value, faults)) {
    const field = own(FIELDS, key);
    if (field === undefined) {
      faults.push({
        at: [...at, key],
        message: `A row has no field ${describeValue(key)}.`,
        remedy: `Use one of: ${Object.keys(FIELDS).join(", ")}.`,
      });
      continue;
    }
    const read = readField(key, field, given);
    if (read !== undefined) Object.assign(row, read);
    else {
      const message = `"${key}" cannot be ${describeValue(given)}.`;
      faults.push({ at: [...at, key], message, remedy: field.remedy });
    }
  }
  return row;
}

function readField(key: string, field: Field, given: unknown): RoutingRow | undefined {
  if (given === null || (key === "killed" && given === false)) return { [key]: null };
  if (typeof given === "number") return field.readNumber?.(given);
  return typeof given === "string" ? field.read?.(given.trim()) : undefined;
}

function entriesAt(at: string[], value: unknown, faults: RoutingFault[]): [string, unknown][] {
  // A Map or a promise has no keys of its own, and would pass for an empty table.
  if (isRecord(value) && Object.prototype.toString.call(value) === "[object Object]") {
    return Object.entries(value).filter(([, field]) => field !== undefined);
  }
  faults.push({
    at,
    message: `Expected an object, not ${describeValue(value)}.`,
    remedy: 'A table looks like { "create_ticket": { "1": { "status": "retired" } } }.',
  });
  return [];
}

function describeValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 80));
  if (Array.isArray(value)) return "an array";
  if (typeof value === "function") return "a function";
  if (isRecord(value)) return Object.prototype.toString.call(value);
  return String(value);
}

/** The faults as one line of text, for an error or an event. */
export function describeFaults(faults: readonly RoutingFault[]): string {
  const shown = faults.slice(0, 5).map(({ at, message, remedy }) => {
    const place = at.length > 0 ? `${at.join(".")}: ` : "";
    return `${place}${message} ${remedy}`;
  });
  if (faults.length > shown.length) shown.push(`(${faults.length - shown.length} more.)`);
  return shown.join(" ");
}

/** The table, or else an `invalid_routing` error with its faults between `before` and `after`. */
export function soundTable(value: unknown, before: string, after = ""): RoutingTable {
  const { table, faults } = parseRouting(value);
  if (faults.length === 0) return table;
  throw new ToolpinError("invalid_routing", `${before} ${describeFaults(faults)}${after}`);
}

/** Lays each override over the tables before it, field by field. None of them is changed. */
export function mergeRouting(base: RoutingTable, ...overrides: RoutingTable[]): RoutingTable {
  const merged: RoutingTable = {};
  for (const [tool, rows] of [base, ...overrides].flatMap((table) => Object.entries(table))) {
    const mergedRows = own(merged, tool) ?? {};
    for (const [version, row] of Object.entries(rows)) {
      setOwn(mergedRows, version, { ...own(mergedRows, version), ...row });
    }
    setOwn(merged, tool, mergedRows);
  }
  return merged;
}
