import type { Catalog } from "../core/catalog.js";
import type { Series, Signal } from "./records.js";
import type { Store } from "./store.js";

/** What is known of a call before it is dispatched. `name` is as sent, so it may be anything. */
export type TracedCall = { name: string; id?: string | undefined; agent?: string | undefined };

/** The part of a call's result that telemetry reads. */
export type TracedResult = {
  ok: boolean;
  tool?: string | undefined;
  schema_version?: number | undefined;
  error?: string | undefined;
};

export type SignalSource = {
  catalog: Catalog;
  store: Store;
  /** Since this process started. */
  totals(): { series: Series; signal: Signal; total: number }[];
};

/** A toolbox's `telemetry` option. `toolpin/otel` makes one. */
export type Telemetry = {
  /** Runs `dispatch` exactly once, inside a span, and resolves to its result. */
  trace<Result extends TracedResult>(
    call: TracedCall,
    dispatch: () => Promise<Result>,
  ): Promise<Result>;
  /** Called once for each toolbox. Returns what to call when that toolbox closes. */
  observe(source: SignalSource): () => void;
};
