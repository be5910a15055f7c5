import type { Catalog } from "../core/catalog.js";
import { DAY } from "../core/time.js";
import type { Outbox } from "./outbox.js";
import { deployKey, RECOVERED, type DeployRecord, type WriterRecord } from "./records.js";
import { LONGEST_GRACE, type Batch, type Entry, type Store } from "./store.js";

const PROCESS_RECORD_LIFETIME = LONGEST_GRACE + DAY;
const DEPLOY_RECORD_LIFETIME = 400 * DAY;

/** Delivers an outbox exactly once: a batch is sent again, unchanged, until it is acknowledged. */
export class Sender {
  /** How often the fleet should expect a batch; 0 withdraws the promise. */
  intervalMs = 0;
  private id: string | undefined;
  private sequence = 0;
  private through: number | undefined;
  private unacknowledged: Batch | undefined;
  private deploy: DeployRecord | undefined;
  private deploySentAt = -Infinity;

  constructor(
    private readonly store: Store,
    private readonly outbox: Outbox,
    /** Absent where no other process could care which versions this one has. */
    private readonly catalog: Catalog | undefined,
    private readonly onDataLost: () => void,
  ) {}

  /** Sends everything counted so far. Calls must not overlap. */
  async send(): Promise<void> {
    if (this.catalog !== undefined) this.deploy ??= await describeDeploy(this.catalog);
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
    if (this.deploy !== undefined) this.outbox.mark(deployKey(this.deploy), through);
    const contents = this.outbox.take(through);
    contents.entries.push(this.processEntry(id, through), ...this.deployEntries(through));
    return { writer: id, sequence: ++this.sequence, from, through, ...contents };
  }

  private processEntry(id: string, through: number): Entry {
    const record: WriterRecord = { id, through, interval_ms: this.intervalMs };
    const text = this.intervalMs > 0 ? JSON.stringify(record) : null;
    return { kind: "writer", id, text, expiresAt: through + PROCESS_RECORD_LIFETIME };
  }

  private deployEntries(now: number): Entry[] {
    const { deploy } = this;
    if (deploy === undefined || now - this.deploySentAt < DAY) return [];
    this.deploySentAt = now;
    const expiresAt = now + DEPLOY_RECORD_LIFETIME;
    return [{ kind: "deploy", id: deploy.id, text: JSON.stringify(deploy), expiresAt }];
  }

  /** Says whether the store turned out to have lost earlier batches. */
  private async deliver(batch: Batch): Promise<boolean> {
    this.unacknowledged = batch;
    const last = await this.store.write(batch);
    this.unacknowledged = undefined;
    if (last >= batch.sequence - 1) return false;
    this.outbox.noteDataLost(Date.now());
    this.deploySentAt = -Infinity;
    this.onDataLost();
    return true;
  }
}

async function describeDeploy({ tools }: Catalog): Promise<DeployRecord> {
  const newest = Object.fromEntries(
    tools.flatMap(({ name, versions, replacedBy }) =>
      replacedBy ? [] : versions.slice(-1).map(({ version }) => [name, version]),
    ),
  );
  const bytes = new TextEncoder().encode(JSON.stringify(newest));
  const digest = new DataView(await crypto.subtle.digest("SHA-256", bytes));
  return { id: digest.getBigUint64(0).toString(36), newest };
}
