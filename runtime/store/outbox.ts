import { DAY } from "../core/time.js";
import { countRun, readRuns, type Tally } from "./arms.js";
import type { Counter, Lease } from "./counter.js";
import {
  countKey,
  DATA_LOST,
  UNLEASED_RUNS,
  type BundleRecord,
  type LeaseRecord,
} from "./records.js";
import { bucketOf, type Batch, type Entry, type Store } from "./store.js";

// These bound the memory of a process whose store is down.
const MOST_LEASES = 5000;
const MOST_BUCKETS = 48;
const MOST_BUNDLES = 1000;

/** How long a bundle outlives the last lease on it, for runs that are resumed late. */
const BUNDLE_SPARE = 30 * DAY;

type Contents = Pick<Batch, "counts" | "marks" | "entries">;

/** What the store has not been sent yet. */
export class Outbox {
  private readonly changed = new Set<Counter>();
  private readonly collected = new Map<string, number>();
  private readonly lastCalls = new Map<Counter, number>();
  private readonly buckets = new Map<number, Map<string, number>>();
  private readonly marks = new Map<string, number>();
  private readonly leases = new Map<string, Lease>();
  private readonly bundles = new Map<string, BundleRecord>();
  private readonly bundlesSent = new Map<string, number>();
  private readonly tallies = new Set<Tally>();
  private readonly tallyEntries: Entry[] = [];
  private droppedLease = false;

  constructor(private readonly leaseMs: number) {}

  get leaseCount(): number {
    return this.leases.size;
  }

  /** Returns when this counter's calls were last collected, if ever. */
  addCounter(counter: Counter): number | undefined {
    this.changed.add(counter);
    return this.lastCalls.get(counter);
  }

  addLease(lease: Lease): void {
    const waiting = this.leases.get(lease.id);
    if (waiting !== undefined) waiting.queued = false;
    if (lease.ended && !lease.stored) {
      this.leases.delete(lease.id);
    } else if (waiting !== undefined || this.leases.size < MOST_LEASES) {
      lease.queued = true;
      this.leases.set(lease.id, lease);
    } else if (!lease.ended) {
      this.droppedLease = true;
    }
  }

  /** Returns how many are waiting. */
  addTally(tally: Tally): number {
    if (this.tallies.size < MOST_LEASES) this.tallies.add(tally);
    return this.tallies.size;
  }

  /** Counts what runs have done in rollouts, less what other processes have counted for them. */
  async collectTallies(store: Store, now: number): Promise<void> {
    for (const run of await readRuns([...this.tallies], store)) {
      for (const tally of run.own) this.tallies.delete(tally);
      const { keys, entry } = countRun(run, now, this.leaseMs);
      for (const key of keys) this.count(bucketOf(now), key, 1);
      if (entry !== undefined) this.tallyEntries.push(entry);
    }
  }

  /** Says whether the bundle is new to this process. */
  addBundle(bundle: BundleRecord): boolean {
    if (this.bundlesSent.has(bundle.id) || this.bundles.has(bundle.id)) return false;
    if (this.bundles.size < MOST_BUNDLES) this.bundles.set(bundle.id, bundle);
    return true;
  }

  unsentBundle(id: string): BundleRecord | undefined {
    return this.bundles.get(id);
  }

  /** The leases of sleeping runs may be among what the store lost, and nothing will renew them. */
  noteDataLost(now: number): void {
    this.mark(DATA_LOST, now);
    this.mark(UNLEASED_RUNS, now + this.leaseMs);
    this.bundlesSent.clear();
  }

  mark(key: string, at: number): void {
    this.marks.set(key, Math.max(at, this.marks.get(key) ?? at));
  }

  /** Dates the calls made since the last time. They count as made now: never too early. */
  collect(now: number): void {
    for (const counter of this.changed) {
      counter.rearm();
      for (const [signal, total] of counter.totals()) {
        const key = countKey(counter.series, signal);
        const amount = total - (this.collected.get(key) ?? 0);
        if (amount === 0) continue;
        this.collected.set(key, total);
        this.count(bucketOf(now), key, amount);
        if (signal !== "calls") continue;
        this.mark(key, now);
        this.lastCalls.set(counter, now);
      }
    }
    this.changed.clear();
    const [oldest, next] = this.buckets;
    if (this.buckets.size <= MOST_BUCKETS || oldest === undefined || next === undefined) return;
    for (const [key, amount] of oldest[1]) this.count(next[0], key, amount);
    this.buckets.delete(oldest[0]);
  }

  take(now: number): Contents {
    this.collect(now);
    if (this.droppedLease) this.mark(UNLEASED_RUNS, now + this.leaseMs);
    const leases = [...this.leases.values()].map((lease) => this.leaseEntry(lease, now));
    const contents: Contents = {
      counts: [...this.buckets].flatMap(([bucket, counts]) =>
        [...counts].map(([key, amount]) => ({ bucket, key, amount })),
      ),
      marks: [...this.marks].map(([key, at]) => ({ key, at })),
      entries: [
        ...[...this.bundles.values()].map((each) => this.bundleEntry(each, now)),
        ...leases,
        ...this.tallyEntries.splice(0),
      ],
    };
    for (const sent of [this.buckets, this.marks, this.leases, this.bundles]) sent.clear();
    this.droppedLease = false;
    return contents;
  }

  private count(bucket: number, key: string, amount: number): void {
    const counts = this.buckets.get(bucket) ?? new Map<string, number>();
    this.buckets.set(bucket, counts.set(key, (counts.get(key) ?? 0) + amount));
  }

  private leaseEntry(lease: Lease, now: number): Entry {
    const { id, bundle, agent, ended } = lease;
    lease.queued = false;
    lease.stored = true;
    if (now - (this.bundlesSent.get(bundle.id) ?? 0) > DAY) this.bundles.set(bundle.id, bundle);
    const record: LeaseRecord = { bundle: bundle.id, agent, expires_at: now + this.leaseMs };
    const text = ended ? null : JSON.stringify(record);
    return { kind: "lease", id, text, expiresAt: record.expires_at };
  }

  private bundleEntry(bundle: BundleRecord, now: number): Entry {
    if (this.bundlesSent.size >= MOST_BUNDLES) this.bundlesSent.clear();
    this.bundlesSent.set(bundle.id, now);
    const expiresAt = now + this.leaseMs + BUNDLE_SPARE;
    return { kind: "bundle", id: bundle.id, text: JSON.stringify(bundle), expiresAt };
  }
}
