// Counts the runs in each arm of a rollout: once each, however many processes a run passes through.
import { HOUR } from "../core/time.js";
import { armKey, countedIn, TALLY_PREFIX, tallyEntry, type Arm, type RunFact } from "./records.js";
import type { Entry, Store } from "./store.js";

/** A caller or an operator ended these calls, so they say nothing about the version. */
const NOT_THE_VERSIONS_DOING = new Set([
  "cancelled",
  "schema_version_killed",
  "schema_version_retired",
]);

/** Another process may still hold calls of a run that has ended, until its next flush. */
const KEPT_AFTER_END = HOUR;

/** The arms that a run is in, and what this process has seen it do there. */
export class Tally {
  /** The keys of the counts that this run adds one to. */
  private readonly seen = new Set<string>();
  private readonly counted = new Set<string>();
  /** The tools that the run has called, so that a later call that succeeds builds no key. */
  private readonly called = new Set<string>();
  private hasEnded = false;

  constructor(
    private readonly run: { id: string; agent: string },
    private readonly arms: readonly Arm[],
    /** Whether another process may count this run too: it was resumed, or has a checkpoint. */
    private isShared: boolean,
    private readonly onChange: (tally: Tally) => void,
  ) {}

  /** Call with the outcome of each of the run's calls. */
  note(tool: string, error: string | undefined): void {
    if (error === undefined ? this.called.has(tool) : NOT_THE_VERSIONS_DOING.has(error)) return;
    this.called.add(tool);
    const facts: RunFact[] = ["called"];
    if (error !== undefined) facts.push("failed");
    if (error === "schema_mismatch") facts.push("mismatched");
    const before = this.seen.size;
    for (const arm of this.arms.filter((each) => each.tool === tool)) {
      for (const fact of facts) this.seen.add(armKey(arm, this.run.agent, fact));
    }
    if (this.seen.size > before) this.onChange(this);
  }

  /** The arms, for a checkpoint. From now on the store is told what has been counted. */
  forCheckpoint(): Arm[] {
    const isNews = !this.isShared && this.seen.size > 0;
    this.isShared = true;
    if (isNews) this.onChange(this);
    return this.arms.map((arm) => ({ ...arm }));
  }

  end(): void {
    this.hasEnded = true;
    if (this.isShared && this.seen.size > 0) this.onChange(this);
  }

  /** Learns what other processes have counted for this run. */
  async catchUp(store: Store): Promise<void> {
    if (!this.isShared) return;
    const text = await store.readEntry("lease", TALLY_PREFIX + this.run.id);
    for (const key of text === undefined ? [] : countedIn(text)) this.counted.add(key);
  }

  /** The counts to add one to, and the entry that keeps other processes from doing so again. */
  take(now: number, leaseMs: number): { keys: string[]; entry: Entry | undefined } {
    const keys = [...this.seen].filter((key) => !this.counted.has(key));
    for (const key of keys) this.counted.add(key);
    const expiresAt = now + (this.hasEnded ? KEPT_AFTER_END : leaseMs);
    const entry = this.isShared ? tallyEntry(this.run.id, [...this.counted], expiresAt) : undefined;
    return { keys, entry };
  }
}
