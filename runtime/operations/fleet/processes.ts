// What each running process serves by: its own versions, and its own tables around the store's.
import { groupBy } from "../../core/lists.js";
import { mergeRouting, type RoutingTable } from "../../routing/table.js";
import {
  dueBy,
  type DeployRecord,
  type ProcessRecord,
  type WriterRecord,
} from "../../store/records.js";
import { PROCESS_RECORD_LIFETIME } from "../../store/sender.js";
import type { FleetTool } from "./project.js";

/** Running processes that hold the same versions and the same tables. */
export type ProcessGroup = Pick<ProcessRecord, "under" | "over"> & {
  count: number;
  tools: FleetTool[];
  scheme?: DeployRecord["scheme"];
};

export function groupProcesses(
  { processes, deploys }: { processes: ProcessRecord[]; deploys: DeployRecord[] },
  writers: WriterRecord[],
  now: number,
): ProcessGroup[] {
  const deadlines = new Map(writers.map((writer) => [writer.id, dueBy(writer)]));
  const running = processes.filter(
    ({ writer, at }) => (deadlines.get(writer) ?? at + PROCESS_RECORD_LIFETIME) >= now,
  );
  const alike = groupBy(running, ({ deploy, under, over }) =>
    JSON.stringify([deploy, under, over]),
  );
  return [...alike.values()].flatMap((group) =>
    group.slice(0, 1).map(({ deploy, under, over }) => {
      const { tools = [], scheme } = deploys.find(({ id }) => id === deploy) ?? {};
      return { count: group.length, tools, scheme, under, over };
    }),
  );
}

/** The table that these processes serve by while the store holds `overrides`. */
export function tableOf({ under, over }: ProcessGroup, overrides: RoutingTable): RoutingTable {
  return mergeRouting(under, overrides, over);
}
