import { resolve } from "node:path";
import { ToolpinError } from "../core/toolpin-error.js";
import {
  bucketOf,
  retentionOf,
  WRITER_LIFETIME,
  type Batch,
  type Span,
  type Store,
  type StoreOptions,
} from "../store/store.js";
import { SqliteFile, type Query } from "./stores/sqlite-file.js";

export type SqliteStoreOptions = StoreOptions & {
  /** Whether a missing file is created, with its folder (the default), or is an error. */
  create?: boolean;
};

/** A store in one file, shared by the processes of one machine. Needs the `libsql` package. */
export function sqliteStore(path: string, options: SqliteStoreOptions = {}): Store {
  if (typeof path !== "string" || path === "" || path === ":memory:" || path.includes("://")) {
    throw new ToolpinError("invalid_options", "sqliteStore needs the path of a local file.");
  }
  const retention = retentionOf(options);
  const file = new SqliteFile(resolve(path), options.create ?? true);
  const read = <T>(work: (query: Query) => T): Promise<T> => file.transaction("DEFERRED", work);

  return {
    readRouting: (known = -1) =>
      read((query) => {
        const [row] = query<[number, string]>("SELECT * FROM routing WHERE revision != ?", known);
        return row && { revision: row[0], text: row[1] };
      }),
    writeRouting: ({ revision, text }, expected) =>
      file.transaction("IMMEDIATE", (query) => {
        if (query("SELECT 1 FROM routing WHERE revision = ?", expected).length === 0) return false;
        query("UPDATE routing SET revision = ?, text = ?", revision, text);
        return true;
      }),
    write: (batch) =>
      file.transaction("IMMEDIATE", (query) => {
        const last = Number(readEntry(query, "sequence", batch.writer) ?? 0);
        if (batch.sequence <= last) return last;
        apply(query, batch);
        mergeSpan(query, batch);
        sweep(query, batch.through, batch.through - retention);
        return last;
      }),
    readCounts: (since) =>
      read((query) =>
        query<[number, string, number]>("SELECT * FROM counts WHERE bucket >= ?", since).map(
          ([bucket, key, amount]) => ({ bucket, key, amount }),
        ),
      ),
    readCoverage: () =>
      read((query) => ({
        spans: query<[number, number]>("SELECT since, through FROM spans ORDER BY through").map(
          ([from, through]) => ({ from, through }),
        ),
        marks: query<[string, number]>("SELECT * FROM marks").map(([key, at]) => ({ key, at })),
      })),
    readEntries: (kind) =>
      read((query) => query<[string]>("SELECT text FROM entries WHERE kind = ?", kind).flat()),
    readEntry: (kind, id) => read((query) => readEntry(query, kind, id)),
    close: async () => file.close(),
  };
}

function readEntry(query: Query, kind: string, id: string): string | undefined {
  return query<[string]>("SELECT text FROM entries WHERE kind = ? AND id = ?", kind, id)[0]?.[0];
}

function apply(query: Query, { writer, sequence, through, counts, marks, entries }: Batch): void {
  const addCount =
    "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET amount = amount + excluded.amount";
  const raiseMark =
    "INSERT INTO marks VALUES (?, ?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)";
  const putEntry = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)";
  for (const { bucket, key, amount } of counts) query(addCount, bucket, key, amount);
  for (const { key, at } of marks) query(raiseMark, key, at);
  for (const { kind, id, text, expiresAt } of entries) {
    if (text === null) query("DELETE FROM entries WHERE kind = ? AND id = ?", kind, id);
    else query(putEntry, kind, id, text, expiresAt);
  }
  query(putEntry, "sequence", writer, String(sequence), through + WRITER_LIFETIME);
}

function mergeSpan(query: Query, { from, through }: Span): void {
  const touching = "FROM spans WHERE through >= ? AND since <= ?";
  const ends = query<[number, number]>(`SELECT since, through ${touching}`, from, through).flat();
  query(`DELETE ${touching}`, from, through);
  query("INSERT INTO spans VALUES (?, ?)", Math.max(through, ...ends), Math.min(from, ...ends));
}

function sweep(query: Query, now: number, oldest: number): void {
  query("DELETE FROM entries WHERE expires_at < ?", now);
  query("DELETE FROM counts WHERE bucket < ?", bucketOf(oldest));
  query("DELETE FROM spans WHERE through < ?", oldest);
  query(
    "UPDATE spans SET since = max(since, ?) WHERE through = (SELECT min(through) FROM spans)",
    oldest,
  );
}
