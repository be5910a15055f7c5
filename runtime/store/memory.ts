import { UNLEASED_RUNS } from "./records.js";
import {
  bucketOf,
  retentionOf,
  WRITER_LIFETIME,
  type Batch,
  type Count,
  type EntryKind,
  type Span,
  type Store,
  type StoredRouting,
  type StoreOptions,
} from "./store.js";

/** Of each kind. Runs that are never ended must not fill the heap. */
const MOST_ENTRIES = 2000;

type Expiring<T> = Map<string, { value: T; expiresAt: number }>;

/** A store inside one process: the default. It forgets everything when the process ends. */
export function memoryStore(options: StoreOptions = {}): Store {
  const retention = retentionOf(options);
  let routing: StoredRouting = { revision: 0, text: "" };
  let spans: Span[] = [];
  const buckets = new Map<number, Map<string, number>>();
  const marks = new Map<string, number>();
  const sequences: Expiring<number> = new Map();
  const entries: Record<EntryKind, Expiring<string>> = {
    lease: new Map(),
    bundle: new Map(),
    writer: new Map(),
    deploy: new Map(),
  };

  function raise(key: string, at: number): void {
    marks.set(key, Math.max(at, marks.get(key) ?? at));
  }

  function apply(batch: Batch): void {
    for (const { bucket, key, amount } of batch.counts) {
      const counts = buckets.get(bucket) ?? new Map<string, number>();
      buckets.set(bucket, counts.set(key, (counts.get(key) ?? 0) + amount));
    }
    for (const { key, at } of batch.marks) raise(key, at);
    for (const { kind, id, text, expiresAt } of batch.entries) {
      entries[kind].delete(id);
      if (text !== null) entries[kind].set(id, { value: text, expiresAt });
    }
    spans = mergeSpan(spans, batch);
  }

  function sweep(now: number): void {
    const oldest = now - retention;
    for (const bucket of buckets.keys()) if (bucket < bucketOf(oldest)) buckets.delete(bucket);
    spans = spans
      .filter(({ through }) => through >= oldest)
      .map(({ from, through }) => ({ from: Math.max(from, oldest), through }));
    for (const kept of [sequences, ...Object.values(entries)]) {
      for (const [id, { expiresAt }] of kept) {
        if (expiresAt >= now && kept.size <= MOST_ENTRIES) continue;
        if (expiresAt >= now && kept === entries.lease) raise(UNLEASED_RUNS, expiresAt);
        kept.delete(id);
      }
    }
  }

  return {
    readRouting: async (known) => (routing.revision === known ? undefined : { ...routing }),
    async writeRouting(next, expected) {
      if (routing.revision !== expected) return false;
      routing = { ...next };
      return true;
    },
    async write(batch) {
      const last = sequences.get(batch.writer)?.value ?? 0;
      if (batch.sequence <= last) return last;
      const expiresAt = batch.through + WRITER_LIFETIME;
      sequences.delete(batch.writer);
      sequences.set(batch.writer, { value: batch.sequence, expiresAt });
      apply(batch);
      sweep(batch.sweepAt ?? batch.through);
      return last;
    },
    readCounts: async (since) =>
      [...buckets]
        .filter(([bucket]) => bucket >= since)
        .flatMap(([bucket, counts]) =>
          [...counts].map(([key, amount]): Count => ({ bucket, key, amount })),
        ),
    readCoverage: async () => ({
      spans: [...spans],
      marks: [...marks].map(([key, at]) => ({ key, at })),
    }),
    readEntries: async (kind) => [...entries[kind].values()].map(({ value }) => value),
    readEntry: async (kind, id) => entries[kind].get(id)?.value,
    close: async () => {},
  };
}

function mergeSpan(spans: Span[], added: Span): Span[] {
  const before = spans.filter(({ through }) => through < added.from);
  const after = spans.filter(({ from }) => from > added.through);
  const touched = spans.slice(before.length, spans.length - after.length);
  const from = Math.min(added.from, touched[0]?.from ?? Infinity);
  const through = Math.max(added.through, touched.at(-1)?.through ?? -Infinity);
  return [...before, { from, through }, ...after];
}
