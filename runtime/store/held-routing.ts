import { sameJson, type JsonObject } from "../core/json.js";
import { parseRouting } from "../routing/table.js";
import { mergeOverrides, type SoundOverrides } from "./overrides.js";
import type { Claim } from "./ownership.js";
import { readOverrides } from "./records.js";
import type { Store } from "./store.js";
import { writeOverrides } from "./stored-shares.js";

/** How often one poll tries to put lost rows back while others keep writing. */
const ATTEMPTS = 3;

/** A process's copy of the store's routing, from which it puts back whatever the store loses. */
export class HeldRouting {
  /** Whether a sound table has ever been read. */
  hasBeenRead = false;
  /** Set when the store has lost data, since its new table may have the revision of the old. */
  isInDoubt = false;
  private held: SoundOverrides = { table: {}, history: [] };
  private highestRevision = 0;
  /** The revision that needs no second look. */
  private settled: number | undefined;

  constructor(
    private readonly store: Store,
    private readonly claim: Claim,
    /** Also gets a table with bad rows, to report it. */
    private readonly onTable: (table: JsonObject) => void,
  ) {}

  async refresh(): Promise<void> {
    if (this.isInDoubt) this.settled = undefined;
    this.isInDoubt = false;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) if (await this.reconcile()) return;
  }

  /** False if someone else wrote first. */
  private async reconcile(): Promise<boolean> {
    const stored = await this.store.readRouting(this.settled);
    if (stored === undefined) return true;
    this.settled = undefined;
    await this.claim.confirm();
    const written = readOverrides(stored);
    const { table, faults } = parseRouting(written.table);
    if (faults.length > 0) {
      this.settled = stored.revision;
      this.onTable(written.table);
      return true;
    }

    const found = { table, history: written.history };
    const merged = mergeOverrides(this.held, found);
    this.held = merged;
    this.highestRevision = Math.max(this.highestRevision, stored.revision);
    this.hasBeenRead = true;
    this.onTable(merged.table);
    if (sameJson(merged, mergeOverrides(found, found))) {
      this.settled = stored.revision;
      return true;
    }
    // A process of the first release takes only a revision above the one that it holds.
    const restored = { revision: this.highestRevision + 1, text: writeOverrides(merged) };
    if (!(await this.store.writeRouting(restored, stored.revision))) return false;
    this.settled = this.highestRevision = restored.revision;
    return true;
  }
}
