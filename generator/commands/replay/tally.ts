// What a replay found. Its size does not grow with the number of calls.
import { compareText } from "../../../runtime/core/json.js";
import { clip } from "../../../runtime/core/text.js";
import type { Reason, Verdict } from "../../../runtime/operations/replay/index.js";

export type VersionRow = {
  tool: string;
  schema_version: number;
  calls: number;
  ok: number;
  invalid: number;
  refused: number;
  broken: number;
};

export type FailureKind = Exclude<Reason, "failed">;

export type Failure = {
  file: string;
  line: number;
  kind: FailureKind;
  name?: string;
  tool?: string;
  schema_version?: number;
  message: string;
};

export class Tally {
  calls = 0;
  readonly otherTools = new BoundedCounts();
  readonly failures: Failure[] = [];
  /** Includes the failures that are not listed. */
  readonly failureCounts: Record<FailureKind, number> = {
    broken: 0,
    refused: 0,
    result: 0,
    invalid: 0,
    unknown_version: 0,
    unreadable: 0,
  };
  readonly #rows = new Map<string, VersionRow>();

  /** `maxFailures` is for each kind, so that invalid calls cannot crowd out a broken adapter. */
  constructor(private readonly maxFailures: number) {}

  count(verdict: Verdict): void {
    if (verdict.outcome === "unknown_version") return;
    const { tool, schema_version } = calledAs(verdict);
    if (tool === undefined || schema_version === undefined) return;
    const key = `${schema_version} ${tool}`;
    let row = this.#rows.get(key);
    if (row === undefined) {
      row = { tool, schema_version, calls: 0, ok: 0, invalid: 0, refused: 0, broken: 0 };
      this.#rows.set(key, row);
    }
    row.calls += 1;
    row[verdict.outcome] += 1;
  }

  /** `describe` is called only for a failure that is listed. */
  fail(kind: FailureKind, describe: () => Omit<Failure, "kind">): void {
    this.failureCounts[kind] += 1;
    if (this.failureCounts[kind] > this.maxFailures) return;
    const { file, line, name, ...rest } = describe();
    this.failures.push({ file, line, kind, name: name && clip(name, 200), ...rest });
  }

  get versions(): VersionRow[] {
    return [...this.#rows.values()].sort(byVersion);
  }
}

type Named = { tool: string; schema_version: number };

export function byVersion(a: Named, b: Named): number {
  return compareText(a.tool, b.tool) || a.schema_version - b.schema_version;
}

export function calledAs(verdict: Verdict): Partial<Named> {
  if (verdict.outcome === "ok") {
    const { tool, version } = verdict.accepted.from;
    return { tool, schema_version: version };
  }
  const { tool, schema_version } = verdict.failed.failure;
  return { tool, schema_version };
}

const MOST_NAMES = 200;
const OTHERS = "(others)";

/** Counts by name. Names come from a model, so past a limit the new ones are counted together. */
export class BoundedCounts {
  readonly #counts = new Map<string, number>();

  add(text: string): void {
    const name = clip(text, 200);
    const key = this.#counts.has(name) || this.#counts.size < MOST_NAMES ? name : OTHERS;
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
  }

  /** The commonest first. */
  ranked(): [name: string, count: number][] {
    return [...this.#counts].sort(([a, x], [b, y]) => y - x || compareText(a, b));
  }
}
