import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Libsql from "libsql";
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { wrongFormat } from "../../store/records.js";
import { STORE_FORMAT } from "../../store/store.js";

/** "tpin", which marks the file as ours. */
const APPLICATION_ID = 0x7470696e;
const LOCK_ATTEMPTS = 200;
const LOCK_PAUSE_MS = 25;

const LAYOUT = `
  CREATE TABLE routing (revision INTEGER NOT NULL, text TEXT NOT NULL);
  INSERT INTO routing VALUES (0, '');
  CREATE TABLE counts (
    bucket INTEGER, key TEXT, amount INTEGER NOT NULL, PRIMARY KEY (bucket, key)
  ) WITHOUT ROWID;
  CREATE TABLE marks (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE spans (through INTEGER PRIMARY KEY, since INTEGER NOT NULL);
  CREATE TABLE entries (
    kind TEXT, id TEXT, text TEXT NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (kind, id)
  );
  CREATE INDEX entries_by_expiry ON entries (expires_at);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${STORE_FORMAT};`;

/** Runs a statement and returns its rows, each an array of columns. */
export type Query = <Row extends unknown[] = []>(
  sql: string,
  ...values: (string | number)[]
) => Row[];

type Connection = { database: Libsql.Database; query: Query; inode: bigint | undefined };

/** A store's file, opened when first needed. */
export class SqliteFile {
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
        if (!isLocked(error) || attempt === LOCK_ATTEMPTS) throw this.explain(error);
        await new Promise((resolve) => setTimeout(resolve, Math.random() * 2 * LOCK_PAUSE_MS));
      }
    }
  }

  close(): void {
    this.connection?.database.close();
    this.connection = undefined;
  }

  private open(): Connection {
    const found = statSync(this.path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw this.unavailable("it is a folder");
    if (found === undefined && !this.create) {
      const message = `The store ${this.path} does not exist. Check the path, or first run an application with a sqliteStore there.`;
      throw new ToolpinError("store_unavailable", message);
    }
    mkdirSync(dirname(this.path), { recursive: true });
    const database = new Libsql(this.path);
    try {
      const connection = { database, query: queriesOn(database), inode: inodeOf(this.path) };
      if (this.create && isBlank(connection.query)) {
        database.exec("PRAGMA journal_mode = WAL");
        inTransaction(connection, "IMMEDIATE", (query) => isBlank(query) && database.exec(LAYOUT));
      }
      database.exec("PRAGMA synchronous = NORMAL");
      return connection;
    } catch (error) {
      database.close();
      throw error;
    }
  }

  private checkFormat(query: Query): void {
    const [[owner, format] = []] = query<[number, number]>(
      "SELECT * FROM pragma_application_id, pragma_user_version",
    );
    if (owner !== APPLICATION_ID) throw this.unavailable("it is not a toolpin store");
    if (format !== STORE_FORMAT) throw wrongFormat(this.path, format);
  }

  private explain(error: unknown): ToolpinError {
    if (error instanceof ToolpinError) return error;
    return this.unavailable(error instanceof Error ? error.message : String(error));
  }

  private unavailable(reason: string): ToolpinError {
    const message = `Cannot use the store at ${this.path}: ${reason}. Check the path and the file.`;
    return new ToolpinError("store_unavailable", message);
  }
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { throwIfNoEntry: false, bigint: true })?.ino;
}

function isBlank(query: Query): boolean {
  return query("SELECT 1 FROM sqlite_schema LIMIT 1").length === 0;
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
