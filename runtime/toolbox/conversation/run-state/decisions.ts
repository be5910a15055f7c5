// A RunState keeps approvals and rejections by the name that a tool was called under: for listed
// calls, or with `true` for every call to come.
import { own } from "../../../core/json.js";
import type { Fields } from "../../../providers/stored/index.js";
import { fingerprintOf } from "./fingerprint.js";
import {
  fieldsOf,
  listOf,
  recordsIn,
  stateKeyOf,
  type FunctionCall,
  type PendingCall,
  type RunState,
} from "./shape.js";

/** Older states key their tables by the bare name, for all agents alike. */
const SHARED_TABLES = ["approvals", "legacyFunctionApprovals"];

const NOT_APPROVED = "Tool execution was not approved.";

export type Decided = { isApproved: true } | { isApproved: false; message: string };

export function decisionOn(
  states: readonly RunState[],
  { call: { name, callId }, agent }: PendingCall,
): Decided | undefined {
  const records = states
    .flatMap(({ context }) => [
      ...recordsIn(context.functionApprovals)
        .filter(({ agentIdentity }) => agentIdentity === agent)
        .map(({ approvals }) => own(fieldsOf(approvals), stateKeyOf(name))),
      ...SHARED_TABLES.map((table) => own(fieldsOf(context[table]), name)),
    ])
    .map(fieldsOf);
  const covers = (ids: unknown): boolean => ids === true || listOf(ids).includes(callId);
  const rejection = records.find(({ rejected }) => covers(rejected));
  if (rejection === undefined)
    return records.some(({ approved }) => covers(approved)) ? { isApproved: true } : undefined;
  const message = own(fieldsOf(rejection.messages), callId) ?? rejection.stickyRejectMessage;
  return { isApproved: false, message: typeof message === "string" ? message : NOT_APPROVED };
}

export type Moves = {
  /** Whether the name is that of a tool whose version changes. */
  isMoved: (name: string) => boolean;
  pending: readonly PendingCall[];
  /** Each call that was rewritten, before and after. */
  calls: readonly (readonly [FunctionCall, FunctionCall])[];
};

/** The context, in which each decision follows its call and covers nothing that it did not before. */
export function withDecisionsMoved(context: Fields, moves: Moves): Fields {
  const moved = { ...context };
  for (const table of SHARED_TABLES.filter((key) => key in context))
    moved[table] = moveTable(context[table], moves, moves.pending, (name) => name);
  const pendingOf = (identity: unknown): PendingCall[] =>
    moves.pending.filter(({ agent }) => agent === identity);
  if (!("functionApprovals" in context)) return moved;
  const byAgent = recordsIn(context.functionApprovals).map((entry) => ({
    ...entry,
    agentIdentity: entry.agentIdentity,
    approvals: moveTable(entry.approvals, moves, pendingOf(entry.agentIdentity), stateKeyOf),
  }));
  moved.functionApprovals = byAgent;
  if (!("approvalInvocations" in context)) return moved;

  // A call that "always" covered now has an approval of its own, which needs its fingerprint.
  const bindings = new Map(
    recordsIn(context.approvalInvocations).map((one) => [one.agentIdentity, one]),
  );
  for (const { agentIdentity, approvals } of byAgent) {
    const ids = new Set(Object.values(approvals).flatMap(({ approved }) => listOf(approved)));
    const added = pendingOf(agentIdentity)
      .filter(({ call }) => ids.has(call.callId))
      .map(({ call }) => [call.callId, fingerprintOf(call)]);
    const entry = bindings.get(agentIdentity) ?? { agentIdentity, approvals: {} };
    const invocations = { ...Object.fromEntries(added), ...fieldsOf(entry.invocations) };
    bindings.set(agentIdentity, { ...entry, invocations });
  }
  return { ...moved, approvalInvocations: [...bindings.values()] };
}

function moveTable(
  table: unknown,
  { isMoved, calls }: Moves,
  pending: readonly PendingCall[],
  keyFor: (name: string) => string,
): Record<string, Fields> {
  const records = new Map(
    Object.entries(fieldsOf(table)).map(([key, one]) => [key, fieldsOf(one)]),
  );
  const renamed = calls.filter(([before, after]) => before.name !== after.name);
  const joined = new Set(renamed.map(([, after]) => after.name));

  // "Always" was said of one version of one tool. It now covers only the calls that were waiting.
  for (const [key, record] of records) {
    const name = /^\["bare","(.*)"\]$/.exec(key)?.[1] ?? key;
    if (record.approved !== true || !(isMoved(name) || joined.has(name))) continue;
    const approved = pending
      .filter(({ call }) => call.name === name && !listOf(record.rejected).includes(call.callId))
      .map(({ call }) => call.callId);
    records.set(key, { ...record, approved });
  }

  for (const [{ name, callId }, after] of renamed) {
    const older = records.get(keyFor(name));
    if (older === undefined) continue;
    const newer: Fields = { approved: [], rejected: [], ...records.get(keyFor(after.name)) };
    for (const list of ["approved", "rejected"]) {
      if (newer[list] !== true && listOf(older[list]).includes(callId))
        newer[list] = [...listOf(newer[list]), callId];
    }
    const message = own(fieldsOf(older.messages), callId);
    if (message !== undefined) newer.messages = { ...fieldsOf(newer.messages), [callId]: message };
    const { rejected, stickyRejectMessage } = older;
    records.set(keyFor(after.name), {
      ...newer,
      ...(rejected === true && { rejected, stickyRejectMessage }),
    });
  }
  return Object.fromEntries(records);
}
