// Counts the deploys that have processes running, from the records that those processes write.
import { groupBy, sum } from "../core/lists.js";
import { SECOND } from "../core/time.js";
import {
  DATA_LOST,
  DEPLOY_MARK_PREFIX,
  dueBy,
  readDeploys,
  readWriter,
  type CensusRecord,
  type DeployRecord,
  type Presence,
  type WriterRecord,
} from "./records.js";
import { timeAt, type Store } from "./store.js";

/** How long a deploy whose processes promise no reports, as on serverless hosts, counts after one. */
const UNSCHEDULED_LIFETIME = 30 * SECOND;

/** The process that takes a census, once the store has acknowledged a batch of its. */
export type Reporter = { deploy: string; writer: string | undefined };

export type LiveDeploy = { deploy: DeployRecord; processes: number; until: number };

/** A damaged record must not stop a process from serving. `status` reports it. */
export function readable<T>(texts: (string | undefined)[], read: (text: string) => T): T[] {
  return texts.flatMap((text) => {
    try {
      return text === undefined ? [] : [read(text)];
    } catch {
      return [];
    }
  });
}

export async function readDeploy(store: Store, id: string): Promise<DeployRecord | undefined> {
  const text = await store.readEntry("deploy", id);
  return readable([text], (each) => readDeploys([each]).deploys).flat()[0];
}

/** For commands: the deploys that a new version has to wait for, unless they hold it. */
export async function readLiveDeploys(store: Store): Promise<LiveDeploy[]> {
  const { at, deploys } = await takeCensus(store);
  const live: LiveDeploy[] = [];
  for (const { id, processes, until } of deploys.filter((each) => each.until >= at)) {
    const deploy = await readDeploy(store, id);
    if (deploy !== undefined) live.push({ deploy, processes, until });
  }
  return live;
}

export async function takeCensus(store: Store, self?: Reporter): Promise<CensusRecord> {
  // The time comes first, so that a slow read makes nobody look overdue.
  const at = await timeAt(store);
  const writers = readable(await store.readEntries("writer"), readWriter);
  const { marks, spans } = await store.readCoverage();
  const reportedAt = new Map(
    marks
      .filter(({ key }) => key.startsWith(DEPLOY_MARK_PREFIX))
      .map((mark) => [mark.key.slice(DEPLOY_MARK_PREFIX.length), mark.at]),
  );
  const byDeploy = groupBy(writers, ({ deploy }) => deploy ?? "");
  const deploys = new Map([...byDeploy].map(([id, group]) => [id, presenceOf(id, group, at)]));
  const unnamed = deploys.get("");
  deploys.delete("");

  // The first release's processes do not name their deploy, but each report of theirs marks it.
  const lastReports = (byDeploy.get("") ?? [])
    .filter((writer) => dueBy(writer) >= Math.min(at, unnamed?.until ?? at))
    .reduce((first, { through }) => Math.min(first, through), Infinity);
  const isRecent = (time: number): boolean => time + UNSCHEDULED_LIFETIME >= at;
  const unexplained = [...reportedAt].filter(
    ([id, time]) =>
      id !== self?.deploy &&
      !deploys.get(id)?.processes &&
      (isRecent(time) || (time >= lastReports && unnamed !== undefined && isRecent(unnamed.until))),
  );
  const entries = unexplained.length > 0 ? await store.readEntries("deploy") : [];
  const records = readable(entries, (text) => readDeploys([text]));
  const writerIds = new Set(writers.map(({ id }) => id));
  const unscheduled = groupBy(
    records.flatMap((each) => each.processes).filter(({ writer }) => !writerIds.has(writer)),
    ({ deploy }) => deploy,
  );
  const firstRelease = new Set(
    records.flatMap((each) => each.deploys.filter(({ tools }) => !tools).map(({ id }) => id)),
  );
  for (const [id, time] of unexplained) {
    const processes = unscheduled.get(id)?.length ?? 0;
    if (processes > 0) {
      deploys.set(id, { id, processes, until: time + UNSCHEDULED_LIFETIME, interval_ms: 0 });
    } else if (unnamed !== undefined && firstRelease.has(id) && time >= lastReports) {
      deploys.set(id, { ...unnamed, id });
    }
  }
  if (self !== undefined && !deploys.get(self.deploy)?.processes) {
    const until = at + UNSCHEDULED_LIFETIME;
    deploys.set(self.deploy, { id: self.deploy, processes: 1, until, interval_ms: 0 });
  }

  const isForgotten =
    self !== undefined &&
    (!reportedAt.has(self.deploy) || (self.writer !== undefined && !writerIds.has(self.writer)));
  return {
    at,
    lost_at: isForgotten ? at : (marks.find(({ key }) => key === DATA_LOST)?.at ?? 0),
    cost: writers.length + marks.length + spans.length + entries.length,
    deploys: [...deploys.values()],
  };
}

export function countProcesses({ deploys }: CensusRecord): number {
  return sum(deploys.map(({ processes }) => processes));
}

function presenceOf(id: string, writers: WriterRecord[], at: number): Presence {
  const last = writers.reduce((latest, each) => (dueBy(each) > dueBy(latest) ? each : latest));
  const processes = writers.filter((writer) => dueBy(writer) >= at).length;
  return { id, processes, until: dueBy(last), interval_ms: last.interval_ms };
}
