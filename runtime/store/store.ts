// What a store must do. It never reads its keys and values: records.ts gives them meaning.
// Times are milliseconds since the epoch, by the store's clock if it has one: see `now`.
import { DAY, HOUR, positive, SECOND } from "../core/time.js";

/** Of the stored layout. A store that holds a higher one is neither read nor written. */
export const STORE_FORMAT = 1;

/** The routing overrides as JSON text. A store with none has revision 0 and no text. */
export type StoredRouting = { revision: number; text: string };

export type Count = { bucket: number; key: string; amount: number };
/** A time that only moves forward. Marks are few and never expire. */
export type Mark = { key: string; at: number };
/** A stretch of time in which some process was counting. */
export type Span = { from: number; through: number };

export type EntryKind = "lease" | "bundle" | "writer" | "deploy";
/** A `text` of null deletes the entry. */
export type Entry = { kind: EntryKind; id: string; text: string | null; expiresAt: number };

/** All that one process saw from `from` to `through`. Its sequence counts up from 1. */
export type Batch = Span & {
  writer: string;
  sequence: number;
  counts: Count[];
  marks: Mark[];
  entries: Entry[];
  /** The earlier of the writer's clock and the store's, so that neither alone expires anything. */
  sweepAt?: number;
};

export type StoreOptions = {
  /** How long counters are kept: 90 days by default. A sunset window must be shorter. */
  retentionDays?: number;
};

/** Every method rejects with a `store_unavailable` ToolpinError that holds no credentials. */
export type Store = {
  /**
   * The store's own clock, by which every process then dates what it writes. Without it each uses
   * its own, and their clocks must agree.
   */
  now?(): Promise<number>;
  /** Resolves to undefined, cheaply, while the revision is still `known`. */
  readRouting(known?: number): Promise<StoredRouting | undefined>;
  /** Writes only if the stored revision is still `expected`, and says whether it did. */
  writeRouting(routing: StoredRouting, expected: number): Promise<boolean>;
  /**
   * Applies a batch atomically, unless its sequence is not above the writer's last: adds counts,
   * raises marks, puts entries and merges its span with those it touches. Drops what is expired or
   * past retention at `sweepAt`, or else at `through`. Resolves to the writer's last sequence
   * before this call, or 0.
   */
  write(batch: Batch): Promise<number>;
  /** The counts of every bucket that starts at or after `since`. */
  readCounts(since: number): Promise<Count[]>;
  /** Spans oldest first, and marks no older than the spans. */
  readCoverage(): Promise<{ spans: Span[]; marks: Mark[] }>;
  /** May include entries that have expired since the last write. */
  readEntries(kind: EntryKind): Promise<string[]>;
  readEntry(kind: EntryKind, id: string): Promise<string | undefined>;
  /** Lets go of connections and files. A later call opens them again. */
  close(): Promise<void>;
};

/** How long a store remembers a writer's sequence after its last batch. */
export const WRITER_LIFETIME = 7 * DAY;

/** The longest that a sunset waits for a process that went silent. */
export const LONGEST_GRACE = 90 * DAY;

export async function timeAt(store: Store): Promise<number> {
  return (await store.now?.()) ?? Date.now();
}

export function bucketOf(time: number): number {
  return Math.floor(time / HOUR) * HOUR;
}

export function retentionOf({ retentionDays = 90 }: StoreOptions): number {
  return Math.ceil(positive("retentionDays", retentionDays, 3650) * DAY);
}

export type StoreTiming = {
  /** How often counts are sent: 10 s. With 0 they go at `toolbox.flush()`, as serverless needs. */
  flushIntervalMs?: number;
  /** How often routing and the live deploys are read: 500 ms. With 0, only at `toolbox.flush()`. */
  pollIntervalMs?: number;
  /** The longest that a first call waits for the live table, or `start` for its bundle: 2 s. */
  waitMs?: number;
  /** How long an unused run still counts as open: 14 days. */
  leaseMs?: number;
};

export function settingsOf({
  flushIntervalMs = 10 * SECOND,
  pollIntervalMs = 500,
  waitMs = 2 * SECOND,
  leaseMs = 14 * DAY,
}: StoreTiming = {}): Required<StoreTiming> {
  return {
    flushIntervalMs: interval("storeTiming.flushIntervalMs", flushIntervalMs),
    pollIntervalMs: interval("storeTiming.pollIntervalMs", pollIntervalMs),
    waitMs: positive("storeTiming.waitMs", waitMs, HOUR),
    leaseMs: Math.ceil(positive("storeTiming.leaseMs", leaseMs, 3650 * DAY)),
  };
}

function interval(name: string, ms: number): number {
  return ms === 0 ? 0 : positive(name, ms, HOUR);
}
