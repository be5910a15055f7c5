import type { Attributes, BatchObservableResult, Meter, Observable } from "@opentelemetry/api";
import * as api from "@opentelemetry/api";
import { groupBy } from "../core/lists.js";
import { policyOf } from "../operations/fleet/coverage.js";
import { readLiveRouting } from "../operations/fleet/routing.js";
import { statusOf } from "../operations/fleet/status.js";
import { readFleet } from "../operations/fleet/verdict.js";
import { countKey, type Series } from "../store/records.js";
import type { SignalSource, Telemetry, TracedResult } from "../store/telemetry.js";
import { requirePeer } from "./peers.js";

export type OpenTelemetryOptions = {
  /** The global providers by default. Register those before calling this. */
  tracerProvider?: api.TracerProvider;
  meterProvider?: api.MeterProvider;
  /** Also export the gauges that are read from the store. One process of a fleet is enough. */
  fleet?: boolean;
};

const LONGEST_NAME = 128;
/** As the GenAI semantic conventions give them for this metric. */
const DURATION_BUCKETS = [
  0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92,
];

/**
 * A toolbox's `telemetry` option: a span for each call, and the signals as metrics.
 *
 * @example
 * const toolbox = createToolbox({ handlers, telemetry: openTelemetry() });
 */
export function openTelemetry(options: OpenTelemetryOptions = {}): Telemetry {
  requirePeer("metrics" in api, {
    user: "openTelemetry",
    peer: "@opentelemetry/api",
    oldest: "1.3",
  });
  const tracer = (options.tracerProvider ?? api.trace).getTracer("toolpin");
  const meter = (options.meterProvider ?? api.metrics).getMeter("toolpin");
  const metrics = new SignalMetrics(meter, options.fleet ?? false);
  const durations = meter.createHistogram("gen_ai.execute_tool.duration", {
    unit: "s",
    description: "How long a tool call took.",
    advice: { explicitBucketBoundaries: DURATION_BUCKETS },
  });

  return {
    observe: (source) => metrics.add(source),
    trace({ name, id, agent }, dispatch) {
      const attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.name": typeof name === "string" ? name.slice(0, LONGEST_NAME) : "",
        ...(typeof id === "string" && { "gen_ai.tool.call.id": id.slice(0, LONGEST_NAME) }),
        ...(agent !== undefined && { "gen_ai.agent.name": agent }),
      };
      const kind = api.SpanKind.INTERNAL;
      return tracer.startActiveSpan("execute_tool", { kind, attributes }, async (span) => {
        const started = performance.now();
        try {
          const result = await dispatch();
          const outcome = outcomeOf(result);
          const tool = outcome["gen_ai.tool.name"];
          if (typeof tool === "string") span.updateName(`execute_tool ${tool}`);
          if (!result.ok) span.setStatus({ code: api.SpanStatusCode.ERROR });
          span.setAttributes(outcome);
          durations.record((performance.now() - started) / 1000, outcome);
          return result;
        } finally {
          span.end();
        }
      });
    },
  };
}

/** Leaves out a name or version that a model may have made up, since these label a metric. */
function outcomeOf({ tool, schema_version, error }: TracedResult): api.Attributes {
  const isTool = tool !== undefined && error !== "unknown_tool";
  const isVersion = isTool && schema_version !== undefined && error !== "unknown_schema_version";
  return {
    "gen_ai.operation.name": "execute_tool",
    ...(isTool && { "gen_ai.tool.name": tool }),
    ...(isVersion && { "toolpin.schema_version": schema_version }),
    ...(error !== undefined && { "error.type": error }),
  };
}

type Total = ReturnType<SignalSource["totals"]>[number];

const COUNTERS = {
  calls: "Calls sent, refused ones included.",
  errors: "Calls that failed, by error.type.",
  run_mismatches: "Schema mismatches inside a run.",
  corrected: "Schema mismatches that the same run then put right.",
  killed_retries: "Calls to a killed version by a run that had been told so.",
};

/** Reads the totals when the SDK collects, so that a call pays nothing for them. */
class SignalMetrics {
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
