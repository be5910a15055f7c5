import type { Attributes, BatchObservableResult, Meter, Observable } from "@opentelemetry/api";
import { groupBy } from "../../core/lists.js";
import { policyOf } from "../../operations/fleet/coverage.js";
import { readLiveRouting } from "../../operations/fleet/routing.js";
import { statusOf } from "../../operations/fleet/status.js";
import { readFleet } from "../../operations/fleet/verdict.js";
import { countKey, type Series } from "../../store/keys.js";
import type { SignalSource } from "../../store/telemetry.js";

type Total = ReturnType<SignalSource["totals"]>[number];

const COUNTERS = {
  calls: "Calls sent, refused ones included.",
  errors: "Calls that failed, by error.type.",
  run_mismatches: "Schema mismatches inside a run.",
  corrected: "Schema mismatches that the same run then put right.",
  killed_retries: "Calls to a killed version by a run that had been told so.",
};

/** Reads the totals when the SDK collects, so that a call pays nothing for them. */
export class SignalMetrics {
  private readonly sources = new Set<SignalSource>();
  /** Of toolboxes that have closed, for the last export and so that no counter falls. */
  private closed: Total[] = [];
  /** An SDK may repeat a gauge's last value, so one whose runs have ended is reported as 0. */
  private readonly openRuns = new Map<string, { series: Series; open: number }>();

  constructor(meter: Meter, fleet: boolean) {
    const counters = new Map(
      Object.entries(COUNTERS).map(([name, description]): [string, Observable] => [
        name,
        meter.createObservableCounter(`toolpin.${name}`, { description, unit: "{call}" }),
      ]),
    );
    meter.addBatchObservableCallback(
      (result) => this.observeTotals(result, counters),
      [...counters.values()],
    );
    if (!fleet) return;
    const runs = meter.createObservableGauge("toolpin.open_runs", {
      description: "Open runs pinned to a version, across the fleet.",
      unit: "{run}",
    });
    const drain = meter.createObservableGauge("toolpin.drain_time", {
      description: "Time from a version's deprecation to its last call so far, across the fleet.",
      unit: "s",
    });
    meter.addBatchObservableCallback(
      (result) => this.observeFleet(result, runs, drain),
      [runs, drain],
    );
  }

  add(source: SignalSource): () => void {
    this.sources.add(source);
    return () => {
      if (this.sources.delete(source)) this.closed = merged([...this.closed, ...source.totals()]);
    };
  }

  private observeTotals(result: BatchObservableResult, counters: Map<string, Observable>): void {
    const open = [...this.sources].flatMap((source) => source.totals());
    for (const { series, signal, total } of merged([...this.closed, ...open])) {
      const [name = signal, error] = signal.split(":");
      const counter = counters.get(error === undefined ? name : "errors");
      const attributes = { ...attributesOf(series), ...(error && { "error.type": error }) };
      if (counter !== undefined) result.observe(counter, total, attributes);
    }
  }

  private async observeFleet(
    result: BatchObservableResult,
    runs: Observable,
    drain: Observable,
  ): Promise<void> {
    for (const gauge of this.openRuns.values()) gauge.open = 0;
    for (const { catalog: project, store } of this.sources) {
      const live = await readLiveRouting(store);
      const fleet = await readFleet({ project, store, policy: policyOf({}) }, live);
      for (const row of statusOf(fleet, []).versions) {
        const series = { tool: row.tool, version: row.schema_version, agent: "" };
        for (const { agent, open_runs } of row.agents) {
          const held = { ...series, agent: agent ?? "" };
          this.openRuns.set(countKey(held, "calls"), { series: held, open: open_runs });
        }
        if (row.drain_seconds !== null)
          result.observe(drain, row.drain_seconds, attributesOf(series));
      }
    }
    for (const { series, open } of this.openRuns.values())
      result.observe(runs, open, attributesOf(series));
  }
}

function merged(totals: Total[]): Total[] {
  const groups = groupBy(totals, ({ series, signal }) => countKey(series, signal));
  return [...groups.values()].map((group) =>
    group.reduce((first, next) => ({ ...first, total: first.total + next.total })),
  );
}

function attributesOf({ tool, version, agent }: Series): Attributes {
  return {
    ...(tool !== "" && { "gen_ai.tool.name": tool }),
    ...(version !== 0 && { "toolpin.schema_version": version }),
    ...(agent !== "" && { "gen_ai.agent.name": agent }),
  };
}
