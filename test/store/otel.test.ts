import { context, SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { expect, onTestFinished, test, vi } from "vitest";
import { openTelemetry } from "../../runtime/integrations/otel.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { call, catalogOf, toolboxOf, toolEntry } from "./fixture.js";

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

class Reader extends MetricReader {
  protected async onShutdown() {}
  protected async onForceFlush() {}
}

function setUp(fleet = false) {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({
    spanProcessors: [new SimpleSpanProcessor(exporter)],
  });
  const reader = new Reader();
  const meterProvider = new MeterProvider({ readers: [reader] });
  const points = async (name: string) => {
    const { resourceMetrics, errors } = await reader.collect();
    expect(errors).toEqual([]);
    const metric = resourceMetrics.scopeMetrics[0].metrics.find(
      ({ descriptor }) => descriptor.name === name,
    );
    return metric?.dataPoints.map(({ attributes, value }) => ({ ...attributes, value }));
  };
  const telemetry = openTelemetry({ tracerProvider, meterProvider, fleet });
  return { telemetry, points, exporter, tracer: tracerProvider.getTracer("app") };
}

const v1 = { "gen_ai.tool.name": "search", "toolpin.schema_version": 1 };

test("a call's span lies between the caller's and the handler's, and holds no arguments", async () => {
  const { telemetry, exporter, tracer } = setUp();
  const search = async () => {
    await Promise.resolve();
    tracer.startSpan("query").end();
  };
  const toolbox = toolboxOf({ telemetry, handlers: { search } });
  await tracer.startActiveSpan("turn", async (span) => {
    await toolbox.dispatch({ ...call("search_v1"), id: "call_1" }, { agent: "support" });
    span.end();
  });
  const [query, tool, turn] = exporter.getFinishedSpans();
  expect(query.parentSpanContext?.spanId).toBe(tool.spanContext().spanId);
  expect(tool.parentSpanContext?.spanId).toBe(turn.spanContext().spanId);
  expect(tool).toMatchObject({ name: "execute_tool search", kind: SpanKind.INTERNAL });
  expect(tool.attributes).toEqual({
    ...v1,
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": "call_1",
    "gen_ai.agent.name": "support",
  });
});

test("failures are marked, and what a model made up names no span and labels no metric", async () => {
  const { telemetry, exporter, points } = setUp();
  const toolbox = toolboxOf({ telemetry });
  await toolbox.dispatch(call("invented"));
  await toolbox.dispatch({ ...call("search"), schema_version: 98765 });
  const [span] = exporter.getFinishedSpans();
  expect(span).toMatchObject({ name: "execute_tool", status: { code: SpanStatusCode.ERROR } });
  expect(span.attributes).toMatchObject({
    "error.type": "unknown_tool",
    "gen_ai.tool.name": "invented",
  });
  for (const name of ["gen_ai.execute_tool.duration", "toolpin.errors"]) {
    const labels = (await points(name)).map((point) => ({ ...point, value: null }));
    expect(labels).toHaveLength(2);
    expect(JSON.stringify(labels)).not.toMatch(/invented|98765/);
  }
});

test("durations fall into the buckets of the GenAI conventions, which double from 10 ms", async () => {
  const { telemetry, points } = setUp();
  await toolboxOf({ telemetry }).dispatch(call("search_v1", "cats"));
  const [{ value }] = await points("gen_ai.execute_tool.duration");
  expect(value.buckets.boundaries).toEqual(Array.from({ length: 14 }, (_, n) => 2 ** n / 100));
});

test("counters add up over toolboxes, closed ones included", async () => {
  const { telemetry, points } = setUp();
  const [closed, open] = [toolboxOf({ telemetry }), toolboxOf({ telemetry })];
  const run = await closed.start({ pins: { search: 1 } });
  for (const q of [7, "cats"]) await run.dispatch(call("search_v1", q));
  await closed.close();
  await open.dispatch(call("search_v1"));
  expect(await points("toolpin.calls")).toEqual([{ ...v1, value: 3 }]);
  expect(await points("toolpin.errors")).toEqual([
    { ...v1, "error.type": "schema_mismatch", value: 1 },
  ]);
  expect(await points("toolpin.corrected")).toEqual([{ ...v1, value: 1 }]);
});

test("fleet gauges show other processes' runs, and fall to zero", async () => {
  const { telemetry, points } = setUp(true);
  const store = memoryStore();
  const [watcher, worker] = [toolboxOf({ store, telemetry }), toolboxOf({ store })];
  const run = await worker.start({ pins: { search: 1 } });
  expect(await points("toolpin.open_runs")).toEqual([{ ...v1, value: 1 }]);
  await run.end();
  await worker.close();
  expect(await points("toolpin.open_runs")).toEqual([{ ...v1, value: 0 }]);
  await watcher.close();
});

test("a run's mismatches and its retries of a killed version are exported", async () => {
  const { telemetry, points } = setUp();
  const toolbox = toolboxOf({ telemetry });
  const run = await toolbox.start({ pins: { search: 1 } });
  await run.dispatch(call("search_v1", 7));
  toolbox.setRouting({ search: { 1: { killed: "temporary" } } });
  for (let attempt = 0; attempt < 3; attempt++) await run.dispatch(call("search_v1"));
  expect(await points("toolpin.run_mismatches")).toEqual([{ ...v1, value: 1 }]);
  expect(await points("toolpin.killed_retries")).toEqual([{ ...v1, value: 2 }]);
  await toolbox.close();
});

test("the time to drain runs from the end of the old deploy to the last old call", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { telemetry, points } = setUp(true);
  const store = memoryStore();
  const old = toolboxOf({ store }, catalogOf({ tools: [toolEntry("search", 1)] }));
  await old.dispatch(call("search_v1"));
  await old.close();
  vi.setSystemTime(Date.now() + 90_000);
  const toolbox = toolboxOf({ store, telemetry });
  await toolbox.dispatch(call("search_v1"));
  await toolbox.flush();
  expect(await points("toolpin.drain_time")).toEqual([{ ...v1, value: 90 }]);
  await toolbox.close();
});
