import { DATA_LOST, RECOVERED, type WriterRecord } from "./keys.js";
import type { Outbox } from "./outbox.js";
import type { Batch, Store } from "./store.js";
import { WRITER_LIFETIME } from "./time.js";

/** Delivers an outbox exactly once: a batch is sent again, unchanged, until it is acknowledged. */
export class Sender {
  /** How often the fleet should expect a batch; 0 withdraws the promise. */
  intervalMs = 0;
  private id: string | undefined;
  private sequence = 0;
  private through: number | undefined;
  private unacknowledged: Batch | undefined;

  constructor(
    private readonly store: Store,
    private readonly outbox: Outbox,
    private readonly onDataLost: () => void,
  ) {}

  /** Sends everything counted so far. Calls must not overlap. */
  async send(): Promise<void> {
    if (this.unacknowledged !== undefined) {
      this.outbox.collect(Date.now());
      await this.deliver(this.unacknowledged);
      this.outbox.mark(RECOVERED, Date.now());
    }
    const lost = await this.deliver(this.nextBatch());
    if (lost) await this.deliver(this.nextBatch());
  }

  private nextBatch(): Batch {
    // Not made at construction, where edge runtimes forbid randomness.
    const id = (this.id ??= crypto.randomUUID());
    const through = Math.max(Date.now(), this.through ?? 0);
    const from = this.through ?? through;
    this.through = through;
    const contents = this.outbox.take(through);
    const record: WriterRecord = { id, through, interval_ms: this.intervalMs };
    const text = this.intervalMs > 0 ? JSON.stringify(record) : null;
    contents.entries.push({ kind: "writer", id, text, expiresAt: through + WRITER_LIFETIME });
    return { writer: id, sequence: ++this.sequence, from, through, ...contents };
  }

  /** Says whether the store turned out to have lost earlier batches. */
  private async deliver(batch: Batch): Promise<boolean> {
    this.unacknowledged = batch;
    const last = await this.store.write(batch);
    this.unacknowledged = undefined;
    if (last >= batch.sequence - 1) return false;
    this.outbox.mark(DATA_LOST, Date.now());
    this.outbox.forgetSentBundles();
    this.onDataLost();
    return true;
  }
}
