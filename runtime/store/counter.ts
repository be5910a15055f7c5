import type { Tally } from "./arms.js";
import type { BundleRecord, Series, Signal } from "./records.js";

/** Errors that can only come after the arguments were accepted. */
const PAST_VALIDATION = new Set([
  "not_authorized",
  "tool_error",
  "handler_error",
  "result_invalid",
]);

/** The running totals of one tool, version and agent in this process. */
export class Counter {
  private calls = 0;
  private dirty = false;
  private readonly others = new Map<Signal, number>();

  /** `onChange` is called once, at the first change after each `rearm`. */
  constructor(
    readonly series: Series,
    private readonly onChange: (counter: Counter) => void,
  ) {}

  /** Call once for every call, refused or not, as soon as its version is known. Renews the lease. */
  begin(lease?: Lease): void {
    this.calls++;
    if (!this.dirty) this.changed();
    lease?.renew();
  }

  /** Call once after each `begin`, with the result's error code if it failed. */
  end(error: string | undefined, lease?: Lease): void {
    lease?.tally?.note(this.series.tool, error);
    if (error !== undefined) this.failed(error, lease);
    else if (lease?.mismatches !== undefined) this.corrected(lease);
  }

  totals(): [Signal, number][] {
    return [["calls", this.calls], ...this.others];
  }

  rearm(): void {
    this.dirty = false;
  }

  private changed(): void {
    this.dirty = true;
    this.onChange(this);
  }

  private add(signal: Signal, amount = 1): void {
    this.others.set(signal, (this.others.get(signal) ?? 0) + amount);
    if (!this.dirty) this.changed();
  }

  private failed(error: string, lease: Lease | undefined): void {
    this.add(`error:${error}`);
    if (lease === undefined) return;
    if (error === "schema_mismatch") {
      this.add("run_mismatches");
      lease.mismatches ??= new Map();
      lease.mismatches.set(this, (lease.mismatches.get(this) ?? 0) + 1);
    } else if (error === "schema_version_killed") {
      lease.killed ??= new Set();
      if (lease.killed.has(this)) this.add("killed_retries");
      lease.killed.add(this);
    } else if (PAST_VALIDATION.has(error)) {
      this.corrected(lease);
    }
  }

  private corrected(lease: Lease): void {
    const outstanding = lease.mismatches?.get(this);
    if (outstanding === undefined) return;
    this.add("corrected", outstanding);
    lease.mismatches?.delete(this);
    if (lease.mismatches?.size === 0) lease.mismatches = undefined;
  }
}

/** Tells the fleet that a run is open. It lapses by itself if the run is neither used nor ended. */
export class Lease {
  /** Whether the next batch already holds this lease. */
  queued = false;
  ended = false;
  /** This run's refused calls, by which counters see a corrected call or a retry after a kill. */
  mismatches: Map<Counter, number> | undefined = undefined;
  killed: Set<Counter> | undefined = undefined;
  /** Only for a run that a rollout's share assigned. */
  tally: Tally | undefined = undefined;

  constructor(
    /** Belongs in the run's checkpoint, so that whoever resumes the run can renew and end it. */
    readonly id: string,
    readonly bundle: BundleRecord,
    readonly agent: string,
    /** Whether the store may hold it. One that starts and ends between batches is never sent. */
    public stored: boolean,
    private readonly enqueue: (lease: Lease) => void,
  ) {}

  /** `Counter.begin` does this for calls. Call it also when the run is checkpointed. */
  renew(): void {
    if (!this.queued && !this.ended) this.enqueue(this);
  }

  /** Call from `run.end()`. */
  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.tally?.end();
    this.enqueue(this);
  }
}
