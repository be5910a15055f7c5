import type { Catalog } from "../core/catalog.js";
import { DAY, HOUR } from "../core/time.js";
import type { Reporter } from "./census.js";
import { describeDeploy } from "./deploys.js";
import type { Outbox } from "./outbox.js";
import { ownerEntries, type Claim } from "./ownership.js";
import {
  CENSUS_ID,
  deployEntry,
  deployKey,
  PROCESS_PREFIX,
  RECOVERED,
  type CensusRecord,
  type DeployRecord,
  type OwnRouting,
  type ProcessRecord,
  type WriterRecord,
} from "./records.js";
import { LONGEST_GRACE, timeAt, type Batch, type Entry, type Store } from "./store.js";

const WRITER_RECORD_LIFETIME = LONGEST_GRACE + DAY;
/** How long the tables of a process count after its last report, unless it has promised reports. */
export const PROCESS_RECORD_LIFETIME = DAY;

/** What a process tells others about itself. */
type Self = { catalog: Catalog; claim: Claim; ownRouting(): OwnRouting };

/** Delivers an outbox exactly once: a batch is sent again, unchanged, until it is acknowledged. */
export class Sender {
  /** How often the fleet should expect a batch; 0 withdraws the promise. */
  intervalMs = 0;
  /** Set once this process has signed off. */
  hasLeft = false;
  /** To share with the fleet, in the next batch. */
  census: CensusRecord | undefined;
  /** What the store should know of this process, once it has acknowledged a batch. */
  reporter: Reporter | undefined;
  private id: string | undefined;
  private sequence = 0;
  private through: number | undefined;
  /** What to add to this process's clock to get the store's. */
  private clockOffset: number | undefined;
  private unacknowledged: Batch | undefined;
  private isBehind = false;
  private deploy: DeployRecord | undefined;
  private deploySentAt = -Infinity;
  private routingSent = { text: "", at: -Infinity };

  constructor(
    private readonly store: Store,
    private readonly outbox: Outbox,
    /** Absent where there is no other process to tell. */
    private readonly self: Self | undefined,
    private readonly onDataLost: () => void,
  ) {}

  /** The store's time, as last measured. */
  now(): number {
    return Date.now() + (this.clockOffset ?? 0);
  }

  /** Whether this process's own tables have changed since they were last sent. */
  hasNewRouting(): boolean {
    return JSON.stringify(this.self?.ownRouting()) !== this.routingSent.text;
  }

  /** This process's deploy, if there is a fleet to tell. */
  async describe(): Promise<DeployRecord | undefined> {
    return (this.deploy ??= this.self && (await describeDeploy(this.self.catalog)));
  }

  /** Sends everything counted so far. Calls must not overlap. */
  async send(): Promise<void> {
    const { self, isBehind } = this;
    if (isBehind && this.clockOffset !== undefined) this.outbox.collect(this.now());
    this.isBehind = true;
    if (self !== undefined) {
      await this.describe();
      if (!self.claim.isConfirmed) await self.claim.confirm();
    }
    this.clockOffset = this.store.now ? (await timeAt(this.store)) - Date.now() : 0;
    if (this.unacknowledged !== undefined) await this.deliver(this.unacknowledged);
    if (isBehind) this.outbox.mark(RECOVERED, this.now());
    await this.outbox.collectTallies(this.store, this.now());
    const lost = await this.deliver(this.nextBatch());
    if (lost) await this.deliver(this.nextBatch());
    this.isBehind = false;
    const writer = this.intervalMs > 0 ? this.id : undefined;
    this.reporter = this.deploy && !this.hasLeft ? { deploy: this.deploy.id, writer } : undefined;
  }

  private nextBatch(): Batch {
    // Not made at construction, where edge runtimes forbid randomness.
    const id = (this.id ??= crypto.randomUUID());
    const through = Math.max(this.now(), this.through ?? 0);
    const from = this.through ?? through;
    this.through = through;
    if (this.deploy !== undefined) this.outbox.mark(deployKey(this.deploy), through);
    const contents = this.outbox.take(through);
    contents.entries.push(
      this.writerEntry(id, through),
      ...this.deployEntries(through),
      ...this.processEntries(id, through),
    );
    if (this.census) contents.entries.push(deployEntry(CENSUS_ID, this.census, through, HOUR));
    this.census = undefined;
    const sweepAt = Math.min(this.now(), Date.now());
    return { writer: id, sequence: ++this.sequence, from, through, sweepAt, ...contents };
  }

  private writerEntry(id: string, through: number): Entry {
    const record: WriterRecord = {
      id,
      through,
      interval_ms: this.intervalMs,
      deploy: this.deploy?.id,
    };
    const text = this.intervalMs > 0 ? JSON.stringify(record) : null;
    return { kind: "writer", id, text, expiresAt: through + WRITER_RECORD_LIFETIME };
  }

  private deployEntries(now: number): Entry[] {
    const { deploy, self } = this;
    if (deploy === undefined || self === undefined || now - this.deploySentAt < DAY) return [];
    this.deploySentAt = now;
    return [deployEntry(deploy.id, deploy, now), ...ownerEntries(self.catalog, now)];
  }

  private processEntries(writer: string, now: number): Entry[] {
    const { deploy, self } = this;
    if (deploy === undefined || self === undefined) return [];
    const id = PROCESS_PREFIX + writer;
    if (this.hasLeft) return [{ kind: "deploy", id, text: null, expiresAt: now }];
    if (!this.hasNewRouting() && now - this.routingSent.at < HOUR) return [];
    const routing = self.ownRouting();
    this.routingSent = { text: JSON.stringify(routing), at: now };
    const record: ProcessRecord = { writer, deploy: deploy.id, at: now, ...routing };
    return [deployEntry(id, record, now, PROCESS_RECORD_LIFETIME)];
  }

  /** Says whether the store turned out to have lost earlier batches. */
  private async deliver(batch: Batch): Promise<boolean> {
    this.unacknowledged = batch;
    const last = await this.store.write(batch);
    this.unacknowledged = undefined;
    if (last >= batch.sequence - 1) return false;
    this.outbox.noteDataLost(this.now());
    this.deploySentAt = this.routingSent.at = -Infinity;
    this.onDataLost();
    await this.self?.claim.confirm();
    return true;
  }
}
