import type { Counter } from "./counter.js";
import type { BundleRecord } from "./keys.js";

/** Tells the fleet that a run is open. It lapses by itself if the run is neither used nor ended. */
export class Lease {
  /** Whether the next batch already holds this lease. */
  queued = false;
  ended = false;
  /** What this run has been refused, so that its counters can tell what it did next. */
  mismatches: Map<Counter, number> | undefined = undefined;
  killed: Set<Counter> | undefined = undefined;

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
    this.enqueue(this);
  }
}
