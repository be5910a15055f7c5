// A process's counters: one for each tool, version and agent.
import type { Catalog } from "../core/catalog.js";
import { Counter } from "./counter.js";
import { countKey } from "./records.js";
import type { SignalSource } from "./telemetry.js";

/** Agents that agents.ts does not name share one series beyond this many. */
const MOST_AD_HOC_AGENTS = 100;

export class Counters {
  private readonly counters = new Map<string, Counter>();
  private readonly adHocAgents = new Set<string>();

  constructor(
    private readonly agents: Catalog["agents"],
    private readonly onChange: (counter: Counter) => void,
  ) {}

  of(tool: string, version: number, agent: string | undefined): Counter {
    const series = { tool, version, agent: this.agentName(agent) };
    const key = countKey(series, "calls");
    const counter = this.counters.get(key) ?? new Counter(series, this.onChange);
    this.counters.set(key, counter);
    return counter;
  }

  /** The name that an agent's calls and runs are recorded under. */
  agentName(agent: string | undefined): string {
    if (agent === undefined) return "";
    if (Object.hasOwn(this.agents, agent) || this.adHocAgents.has(agent)) return agent;
    if (this.adHocAgents.size >= MOST_AD_HOC_AGENTS || agent.length > 200) return "(other)";
    this.adHocAgents.add(agent);
    return agent;
  }

  totals(): ReturnType<SignalSource["totals"]> {
    return [...this.counters.values()].flatMap((counter) =>
      counter.totals().map(([signal, total]) => ({ series: counter.series, signal, total })),
    );
  }
}
