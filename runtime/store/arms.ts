// Counts the runs in each arm of a rollout: once each, however many processes a run passes through.
import { groupBy } from "../core/lists.js";
import { HOUR } from "../core/time.js";
import { armKey, countedIn, TALLY_PREFIX, tallyEntry, type Arm, type RunFact } from "./records.js";
import type { Entry, Store } from "./store.js";

/** An operator stopped such a call, so it says nothing about the version. */
const KILLED = "schema_version_killed";

/** Another process may still hold calls of a run that has ended, until its next flush. */
const KEPT_AFTER_END = HOUR;

/** The arms that a run is in, and what this process has seen it do there. */
export class Tally {
  /** The keys of the counts that this run adds one to. */
  readonly seen = new Set<string>();
  /** Those that it is known to be in already. */
  counted: string[] = [];
  /** The tools that the run has called, so that a later call that succeeds builds no key. */
  private readonly called = new Set<string>();
  hasEnded = false;

  constructor(
    readonly run: { id: string; agent: string },
    private readonly arms: readonly Arm[],
    /** Whether another process may count this run too: it was resumed, or has a checkpoint. */
    public isShared: boolean,
    private readonly onChange: (tally: Tally) => void,
  ) {}

  /** Call with the outcome of each of the run's calls. */
  note(tool: string, error: string | undefined): void {
    if (error === undefined ? this.called.has(tool) : error === KILLED) return;
    this.called.add(tool);
    const facts: RunFact[] = ["called"];
    if (error !== undefined) facts.push("failed");
    if (error === "schema_mismatch") facts.push("mismatched");
    const before = this.seen.size;
    for (const arm of this.arms.filter(({ pinned }) => pinned.tool === tool)) {
      for (const fact of facts) this.seen.add(armKey(arm, this.run.agent, fact));
    }
    if (this.seen.size > before) this.onChange(this);
  }

  /** The arms, for a checkpoint. From now on the store is told what has been counted. */
  forCheckpoint(): Arm[] {
    const isNews = !this.isShared && this.seen.size > 0;
    this.isShared = true;
    if (isNews) this.onChange(this);
    return structuredClone([...this.arms]);
  }

  end(): void {
    this.hasEnded = true;
    if (this.isShared && this.seen.size > 0) this.onChange(this);
  }
}

/** A run has several tallies if this process has resumed it more than once. */
type TalliedRun = { id: string; own: Tally[]; stored: string[] };

/** Asks the store which counts these runs are already in. */
export function readRuns(tallies: Tally[], store: Store): Promise<TalliedRun[]> {
  return Promise.all(
    [...groupBy(tallies, ({ run }) => run.id)].map(async ([id, own]) => {
      const isShared = own.some((tally) => tally.isShared);
      const text = isShared ? await store.readEntry("lease", TALLY_PREFIX + id) : undefined;
      return { id, own, stored: text === undefined ? [] : countedIn(text) };
    }),
  );
}

/** The counts to add one to, and the entry that keeps other processes from doing so again. */
export function countRun(
  { id, own, stored }: TalliedRun,
  now: number,
  leaseMs: number,
): { keys: string[]; entry: Entry | undefined } {
  const before = new Set([...stored, ...own.flatMap((tally) => tally.counted)]);
  const seen = new Set(own.flatMap((tally) => [...tally.seen]));
  const keys = [...seen].filter((key) => !before.has(key));
  const counted = [...before, ...keys];
  for (const tally of own) tally.counted = counted;
  if (!own.some((tally) => tally.isShared)) return { keys, entry: undefined };
  const life = own.some((tally) => tally.hasEnded) ? KEPT_AFTER_END : leaseMs;
  return { keys, entry: tallyEntry(id, counted, now + life) };
}
