import * as api from "@opentelemetry/api";
import type { Telemetry, TracedResult } from "../store/telemetry.js";
import { SignalMetrics } from "./otel/metrics.js";

export type OpenTelemetryOptions = {
  /** The global providers by default. Register those before calling this. */
  tracerProvider?: api.TracerProvider;
  meterProvider?: api.MeterProvider;
  /** Also export the gauges that are read from the store. One process of a fleet is enough. */
  fleet?: boolean;
};

const LONGEST_NAME = 128;
const DURATION_BUCKETS = [0.001, 0.005, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

/** A toolbox's `telemetry` option: a span for each call, and the signals as metrics. */
export function openTelemetry(options: OpenTelemetryOptions = {}): Telemetry {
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
