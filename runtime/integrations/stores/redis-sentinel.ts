// Finds the primary by asking sentinels. The `redis` package's createSentinel is not used: its
// sockets cannot be unref'd, so a process would never exit by itself, and it waits without limit
// for a sentinel that hangs.
import { SECOND, within } from "../../core/time.js";
import { nameOf, type Address, type Endpoint } from "./redis-address.js";
import { notPrimary, reasonOf, RedisFault, remedyFor } from "./redis-errors.js";
import { openSession, pairs, type Session, type Topology } from "./redis-session.js";

/** How long reads go on without asking whether the primary has changed. */
const RECHECK_AFTER = SECOND;
/** A sentinel that takes longer is not waited for again until it has answered. */
const PATIENCE = SECOND;

/** One sentinel's answer. Each failover raises the `epoch`. */
type View = { primary: Endpoint; epoch: number; isBeingReplaced: boolean };

export function sentinelTopology(
  address: Address,
  { name, login }: NonNullable<Address["sentinel"]>,
): Topology {
  const sessions = new Map<Endpoint, Session>();
  const views = new Map<Endpoint, View>();
  const overdue = new Set<Endpoint>();
  /** Where the last connection went. It is tried again while no sentinel answers. */
  let primary: Endpoint | undefined;
  let askedAt = -Infinity;

  async function ask(sentinel: Endpoint): Promise<View> {
    const earlier = sessions.get(sentinel);
    const session = earlier?.isOpen ? earlier : openSession(address, sentinel, login);
    sessions.set(sentinel, session);
    // MASTER gives the old address until a failover ends; the other, until a replica is promoted.
    const [flat, announced] = await Promise.all([
      session.send<string[]>("SENTINEL", "MASTER", name),
      session.send<string[] | null>("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name),
    ]);
    const [host, port] = announced ?? [];
    if (!host || !Number(port)) throw new Error("the primary's address is missing");
    const state = new Map(pairs(flat));
    const isPromoted = state.get("ip") !== host || state.get("port") !== port;
    return {
      primary: { host, port: Number(port) },
      epoch: Number(state.get("config-epoch") ?? 0),
      isBeingReplaced: !isPromoted && /failover_in_progress/.test(state.get("flags") ?? ""),
    };
  }

  async function refresh(sentinel: Endpoint): Promise<void> {
    try {
      views.set(sentinel, await ask(sentinel));
      overdue.delete(sentinel);
    } catch (error) {
      views.delete(sentinel);
      throw error;
    }
  }

  /** The answers of the latest epoch, since a sentinel that was cut off still names the old primary. */
  async function askAll(): Promise<View[]> {
    const answers = address.endpoints.map((sentinel) => ({ sentinel, answer: refresh(sentinel) }));
    const waits = answers.map(async ({ sentinel, answer }) => {
      const settled = Promise.allSettled([answer]);
      if (!overdue.has(sentinel))
        await within<unknown>(PATIENCE, settled, () => overdue.add(sentinel));
    });
    // With no primary known there is nothing else to go by, so one answer is waited for in full.
    if (primary === undefined) await Promise.any(answers.map(({ answer }) => answer));
    await Promise.all(waits);
    askedAt = performance.now();
    const latest = Math.max(...[...views.values()].map(({ epoch }) => epoch));
    return [...views.values()].filter(({ epoch }) => epoch === latest);
  }

  return {
    async connect() {
      const [view] = await askAll().catch(noSentinel);
      primary = view?.primary ?? primary;
      if (primary === undefined) return noSentinel("the connection was lost");
      return openSession(address, primary, address.login);
    },
    // A replaced primary takes writes, and answers reads, until the sentinels reach it.
    async confirmPrimary(hasWritten) {
      if (!hasWritten && performance.now() - askedAt < RECHECK_AFTER) return;
      const used = primary && nameOf(primary);
      const latest = await askAll();
      const hasMoved = latest.length > 0 && latest.every((view) => nameOf(view.primary) !== used);
      if (hasMoved || (hasWritten && latest.some((view) => view.isBeingReplaced))) {
        throw notPrimary("the sentinels are replacing the primary");
      }
    },
    close() {
      for (const session of sessions.values()) session.end();
    },
  };
}

function noSentinel(error: unknown): never {
  const reason = reasonOf(error);
  throw new RedisFault(`no sentinel named a primary: ${reason}`, sentinelRemedy(reason));
}

function sentinelRemedy(reason: string): string {
  if (/^(NOAUTH|WRONGPASS|ERR AUTH)/.test(reason)) {
    return "Check the URL's sentinelUsername and sentinelPassword.";
  }
  return reason.startsWith("ERR")
    ? 'Check that the hosts are sentinels, and that sentinel=<name> is the name in their "sentinel monitor" line.'
    : remedyFor(reason);
}
