// All that a store knows about who is using what, short of the counts themselves.
import type { VersionId } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { MINUTE } from "../../core/time.js";
import * as records from "../../store/records.js";
import { timeAt, type Span, type Store } from "../../store/store.js";
import { groupProcesses, type ProcessGroup } from "./processes.js";
import { label } from "./project.js";

/** Clocks that differ by no more than this are taken to agree. */
export const CLOCK_TOLERANCE = 5 * MINUTE;

/** By version (see `label`), then by agent. */
type ByAgent = Map<string, Map<string, number>>;

export type Observations = {
  /** By the store's clock, unless that is far ahead of ours: nothing lapses by one clock alone. */
  now: number;
  storeNow: number;
  spans: Span[];
  writers: records.WriterRecord[];
  processes: ProcessGroup[];
  lastCalls: ByAgent;
  openRuns: ByAgent;
  /** Until when runs may be open whose pins the store does not hold. */
  unknownRunsUntil: number;
  dataLostAt: number;
  recoveredAt: number;
  deploys: (records.DeployRecord & { seenAt: number })[];
};

export async function readWriters(store: Store): Promise<records.WriterRecord[]> {
  return (await store.readEntries("writer")).map(records.readWriter);
}

/** For commands that weigh no evidence: the running processes, and the time since any reported. */
export async function readReports(
  store: Store,
): Promise<{ processes: ProcessGroup[]; quietMs: number }> {
  const reported = records.readDeploys(await store.readEntries("deploy"));
  const writers = await readWriters(store);
  const { spans } = await store.readCoverage();
  const now = await timeAt(store);
  // A claim leaves a span too, but no deploy.
  const last = reported.deploys.length > 0 ? spans.at(-1)?.through : undefined;
  return { processes: groupProcesses(reported, writers, now), quietMs: now - (last ?? -Infinity) };
}

export async function observe(store: Store): Promise<Observations> {
  // Processes write meanwhile. Their records are read first, so that everything up to a record's
  // `through` is included in the later reads.
  const writers = await readWriters(store);
  const { spans, marks } = await store.readCoverage();
  const leases = (await store.readEntries("lease")).map(records.readLease);
  const bundles = (await store.readEntries("bundle")).map(records.readBundle);
  const reported = records.readDeploys(await store.readEntries("deploy"));
  const storeNow = await timeAt(store);
  const now = Math.min(storeNow, Date.now() + CLOCK_TOLERANCE);

  for (const { from, through } of spans)
    records.requireNumbers("span", `${from}-${through}`, from, through);
  for (const { key, at } of marks) records.requireNumbers("mark", key, at);
  const markAt = new Map(marks.map(({ key, at }) => [key, at]));
  const lastCalls: ByAgent = new Map();
  for (const { key, at } of marks.filter((mark) => mark.key.startsWith("["))) {
    const series = records.readCountKey(key);
    agentsOf(lastCalls, series).set(series.agent, at);
  }
  const open = leases.filter(({ expires_at }) => expires_at > now);
  const { openRuns, unknownUntil } = countRuns(open, bundles);
  return {
    now,
    storeNow,
    spans,
    writers,
    processes: groupProcesses(reported, writers, now),
    lastCalls,
    openRuns,
    unknownRunsUntil: Math.max(unknownUntil, markAt.get(records.UNLEASED_RUNS) ?? 0),
    dataLostAt: markAt.get(records.DATA_LOST) ?? 0,
    recoveredAt: markAt.get(records.RECOVERED) ?? 0,
    deploys: reported.deploys.map((each) => ({
      ...each,
      seenAt: markAt.get(records.deployKey(each)) ?? now,
    })),
  };
}

function agentsOf(byAgent: ByAgent, id: VersionId): Map<string, number> {
  const agents = byAgent.get(label(id)) ?? new Map<string, number>();
  byAgent.set(label(id), agents);
  return agents;
}

function countRuns(
  leases: records.LeaseRecord[],
  bundles: records.BundleRecord[],
): { openRuns: ByAgent; unknownUntil: number } {
  const held = new Map(
    bundles.map(({ id, pins }) => [id, { pins, runs: new Map<string, number>() }]),
  );
  let unknownUntil = 0;
  for (const { bundle, agent, expires_at } of leases) {
    const runs = held.get(bundle)?.runs;
    if (runs === undefined) unknownUntil = Math.max(unknownUntil, expires_at);
    else runs.set(agent, (runs.get(agent) ?? 0) + 1);
  }
  const openRuns: ByAgent = new Map();
  for (const { pins, runs } of held.values()) {
    for (const [tool, version] of Object.entries(pins)) {
      const agents = agentsOf(openRuns, { tool, version });
      for (const [agent, count] of runs) agents.set(agent, (agents.get(agent) ?? 0) + count);
    }
  }
  return { openRuns, unknownUntil };
}

export function latest(times: Iterable<number> = []): number | undefined {
  return [...times].reduce<number | undefined>((last, at) => Math.max(last ?? at, at), undefined);
}

/** When a process last reported whose deploy has nothing newer than this version to offer. */
export function lastNewest({ deploys }: Observations, id: VersionId): number | undefined {
  const behind = deploys.filter(({ newest }) => (own(newest, id.tool) ?? Infinity) <= id.version);
  return latest(behind.map(({ seenAt }) => seenAt));
}
