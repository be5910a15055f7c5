// A process's view of the other deploys that are running, which decides what it offers new runs.
import { sameJson } from "../core/json.js";
import { SECOND } from "../core/time.js";
import { countProcesses, readable, readDeploy, takeCensus } from "./census.js";
import {
  CENSUS_ID,
  dueBy,
  readCensus,
  type CensusRecord,
  type DeployRecord,
  type Presence,
} from "./records.js";
import type { Sender } from "./sender.js";
import type { Span, Store } from "./store.js";

/** While a census reads no more records than this, each process takes its own. */
const MOST_RECORDS_EACH = 64;
/** A shared census is renewed by about one process once it is this old, and by any at the limit. */
const FRESH_MS = SECOND;
const STALE_MS = 10 * SECOND;
/** After an outage, how much longer than usual a process has to reconnect and report. */
const RECONNECT_MS = 5 * SECOND;
/** A poll that takes this long shows that the store stalled, perhaps for other processes too. */
const SLOW_POLL_MS = SECOND;
const MOST_OUTAGES = 16;

type Listeners = {
  /** The other live deploys, each time that they change. */
  onChange(deploys: DeployRecord[]): void;
  /** Asks for the sender's next batch to be sent soon. */
  onCensus(): void;
};

export class Peers {
  private census: CensusRecord | undefined;
  private live = new Map<string, Presence & { deploy: DeployRecord }>();
  private outages: Span[] = [];
  private isInterrupted = false;

  constructor(
    private readonly store: Store,
    private readonly sender: Sender,
    private readonly listeners: Listeners,
  ) {}

  /** Call when the store has failed, since others could not report to it either. */
  noteOutage(): void {
    this.isInterrupted = true;
  }

  /** `startedAt` is when the poll began, by `performance.now()`. If it rejects, the last view stays. */
  async refresh(startedAt: number): Promise<void> {
    const self = (await this.sender.describe())?.id;
    const census = await this.read();
    if (performance.now() - startedAt > SLOW_POLL_MS) this.noteOutage();
    const through = Math.max(census.at, this.sender.now());
    if (this.isInterrupted && this.census !== undefined) {
      this.outages = [...this.outages, { from: this.census.at, through }].slice(-MOST_OUTAGES);
    }
    const found = new Map(census.deploys.map((each) => [each.id, each]));
    const live: typeof this.live = new Map();
    for (const presence of found.values()) {
      const { id, until } = presence;
      if (id === self || until < census.at) continue;
      const deploy = this.live.get(id)?.deploy ?? (await readDeploy(this.store, id));
      if (deploy !== undefined) live.set(id, { ...presence, deploy });
    }
    for (const [id, known] of this.live) {
      if (!live.has(id) && this.isExcused(known, found.has(id), census)) live.set(id, known);
    }
    const hasChanged = !sameJson([...live.keys()].toSorted(), [...this.live.keys()].toSorted());
    this.isInterrupted = false;
    this.census = census;
    this.live = live;
    if (hasChanged) this.listeners.onChange([...live.values()].map(({ deploy }) => deploy));
  }

  /** Whether a deploy may only seem gone: its reports could not arrive, or the store lost them. */
  private isExcused(known: Presence, hasRecords: boolean, census: CensusRecord): boolean {
    const mayYetReport = (through: number): boolean =>
      census.at <= dueBy({ through, interval_ms: known.interval_ms }) + RECONNECT_MS;
    return (
      mayYetReport(census.lost_at) ||
      (hasRecords &&
        this.outages.some(({ from, through }) => known.until >= from && mayYetReport(through)))
    );
  }

  /** A large fleet shares one census, so that a poll reads one entry however many processes run. */
  private async read(): Promise<CensusRecord> {
    const isSmall = this.census !== undefined && this.census.cost <= MOST_RECORDS_EACH;
    const text = isSmall ? undefined : await this.store.readEntry("deploy", CENSUS_ID);
    const [shared] = readable([text], readCensus);
    const isShared = shared !== undefined && shared.cost > MOST_RECORDS_EACH;
    if (isShared) {
      const latest = this.census && this.census.at > shared.at ? this.census : shared;
      if (!this.isOwnTurn(latest)) return latest;
    }
    const census = await takeCensus(this.store, this.sender.reporter);
    // The others must also hear that the fleet has become small.
    if (isShared || census.cost > MOST_RECORDS_EACH) {
      this.sender.census = census;
      this.listeners.onCensus();
    }
    return census;
  }

  private isOwnTurn(census: CensusRecord): boolean {
    const age = Math.abs(this.sender.now() - census.at);
    return age > STALE_MS || (age > FRESH_MS && Math.random() * countProcesses(census) < 1);
  }
}
