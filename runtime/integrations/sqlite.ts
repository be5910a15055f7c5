import { mkdirSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isRecord } from "../core/json.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { wrongFormat } from "../store/records.js";
import {
  bucketOf,
  retentionOf,
  STORE_FORMAT,
  WRITER_LIFETIME,
  type Batch,
  type Span,
  type Store,
  type StoreOptions,
} from "../store/store.js";
import Libsql from "libsql";

export type SqliteStoreOptions = StoreOptions & {
  /** Whether a missing file is created, with its folder (the default), or is an error. */
  create?: boolean;
};

/**
 * A store in one file, shared by the processes of one machine. Needs the `libsql` package.
 *
 * @example
 * const toolbox = createToolbox({ handlers, store: sqliteStore("fleet.db") });
 */
export function sqliteStore(path: string, options: SqliteStoreOptions = {}): Store {
  if (typeof path !== "string" || path === "" || path === ":memory:" || path.includes("://")) {
    throw new ToolpinError("invalid_options", "sqliteStore needs the path of a local file.");
  }
  const retention = retentionOf(options);
  const file = new SqliteFile(resolve(path), options.create ?? true);
  const read = <T>(work: (query: Query) => T): Promise<T> => file.transaction("DEFERRED", work);

  return {
    // The processes share this machine's clock, so they differ only where one fakes its own. Such a
    // process, as in a simulation, may set the time: never ahead, and never before the last report.
    now: () =>
      read((query) => {
        const [[machine, reported] = [0, 0]] = query<[number, number]>(
          "SELECT round(unixepoch('subsec') * 1000), ifnull(max(through), 0) FROM spans",
        );
        return Math.min(machine, Math.max(Date.now(), reported));
      }),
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
        const { sweepAt = batch.through } = batch;
        sweep(query, sweepAt, sweepAt - retention);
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

/** "tpin", which marks the file as ours. */
const APPLICATION_ID = 0x7470696e;
const LOCK_ATTEMPTS = 200;
const LOCK_PAUSE_MS = 25;

const LAYOUT = `
  CREATE TABLE store.routing (revision INTEGER NOT NULL, text TEXT NOT NULL);
  INSERT INTO routing VALUES (0, '');
  CREATE TABLE store.counts (
    bucket INTEGER, key TEXT, amount INTEGER NOT NULL, PRIMARY KEY (bucket, key)
  ) WITHOUT ROWID;
  CREATE TABLE store.marks (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE store.spans (through INTEGER PRIMARY KEY, since INTEGER NOT NULL);
  CREATE TABLE store.entries (
    kind TEXT, id TEXT, text TEXT NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (kind, id)
  );
  CREATE INDEX store.entries_by_expiry ON entries (expires_at);
  PRAGMA store.application_id = ${APPLICATION_ID};
  PRAGMA store.user_version = ${STORE_FORMAT};`;

/** Runs a statement and returns its rows, each an array of columns. */
type Query = <Row extends unknown[] = []>(sql: string, ...values: (string | number)[]) => Row[];

type Connection = { database: Libsql.Database; query: Query; inode: bigint | undefined };

/**
 * A store's file, opened when first needed. libsql keeps a connection open until its statements are
 * garbage-collected, so the file is attached to one in memory: detaching closes it at once.
 */
class SqliteFile {
  private connection: Connection | undefined;

  constructor(
    private readonly path: string,
    private readonly create: boolean,
  ) {}

  /** Waits for another process's lock between turns of the event loop, never inside SQLite. */
  async transaction<T>(mode: "DEFERRED" | "IMMEDIATE", work: (query: Query) => T): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        // Writing on to a file that was deleted or replaced would hide this process from the rest.
        if (this.connection?.inode !== inodeOf(this.path)) this.close();
        const connection = (this.connection ??= this.open());
        return inTransaction(connection, mode, (query) => {
          this.checkFormat(query);
          return work(query);
        });
      } catch (error) {
        if (error instanceof ToolpinError) throw error;
        if (!isLocked(error) || attempt === LOCK_ATTEMPTS)
          throw this.unavailable(error instanceof Error ? error.message : String(error));
        await new Promise((resolve) => setTimeout(resolve, Math.random() * 2 * LOCK_PAUSE_MS));
      }
    }
  }

  close(): void {
    const { connection } = this;
    this.connection = undefined;
    if (connection !== undefined) detach(connection.database);
  }

  private open(): Connection {
    const found = statSync(this.path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw this.unavailable("it is a folder");
    if (found === undefined && !this.create) {
      const message = `The store ${this.path} does not exist. Check the path. A process makes the file when it first starts, and so does toolpin route --create.`;
      throw new ToolpinError("store_unavailable", message);
    }
    mkdirSync(dirname(this.path), { recursive: true });
    const database = new Libsql(":memory:");
    const query = queriesOn(database);
    query("ATTACH ? AS store", this.path);
    try {
      const connection = { database, query, inode: inodeOf(this.path) };
      if (this.create && isBlank(query)) {
        database.exec("PRAGMA store.journal_mode = WAL");
        inTransaction(connection, "IMMEDIATE", () => isBlank(query) && database.exec(LAYOUT));
      }
      database.exec("PRAGMA store.synchronous = NORMAL");
      return connection;
    } catch (error) {
      detach(database);
      throw error;
    }
  }

  private checkFormat(query: Query): void {
    const [[owner] = []] = query<[number]>("PRAGMA store.application_id");
    const [[format] = []] = query<[number]>("PRAGMA store.user_version");
    if (owner !== APPLICATION_ID) throw this.unavailable("it is not a toolpin store");
    if (format !== STORE_FORMAT) throw wrongFormat(this.path, format);
  }

  private unavailable(reason: string): ToolpinError {
    const message = `Cannot use the store at ${this.path}: ${reason}. Check the path and the file.`;
    return new ToolpinError("store_unavailable", message);
  }
}

function detach(database: Libsql.Database): void {
  database.exec("DETACH store");
  database.close();
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { throwIfNoEntry: false, bigint: true })?.ino;
}

function isBlank(query: Query): boolean {
  return query("SELECT 1 FROM store.sqlite_schema LIMIT 1").length === 0;
}

function isLocked(error: unknown): boolean {
  return isRecord(error) && String(error.code).startsWith("SQLITE_BUSY");
}

function queriesOn(database: Libsql.Database): Query {
  const statements = new Map<string, Libsql.Statement<unknown[]>>();
  return <Row>(sql: string, ...values: (string | number)[]): Row[] => {
    const statement = statements.get(sql) ?? database.prepare(sql);
    statements.set(sql, statement);
    if (statement.reader) return statement.raw().all(values) as Row[];
    statement.run(values);
    return [];
  };
}

function inTransaction<T>(connection: Connection, mode: string, work: (query: Query) => T): T {
  const { database, query } = connection;
  database.exec(`BEGIN ${mode}`);
  try {
    const result = work(query);
    database.exec("COMMIT");
    return result;
  } finally {
    if (database.inTransaction) database.exec("ROLLBACK");
  }
}
