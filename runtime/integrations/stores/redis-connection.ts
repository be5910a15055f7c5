// Keeps a session with whichever server is the primary. Nothing is queued while there is none.
import { SECOND } from "../../core/time.js";
import type { Address } from "./redis-address.js";
import { clusterTopology } from "./redis-cluster.js";
import {
  explain,
  needsNewConnection,
  NoAnswer,
  notPrimary,
  NotReplicated,
} from "./redis-errors.js";
import { sentinelTopology } from "./redis-sentinel.js";
import { openSession, pairs, type Session, type Topology } from "./redis-session.js";

const REPLICATION_LIMIT = 2 * SECOND;

/** It is done again from the start if the primary changes under it, so it must be safe to repeat. */
type Work<Result> = (session: Session) => Promise<Result>;

export class RedisConnection {
  private readonly topology: Topology;
  private session: Session | undefined;
  private connecting: Promise<Session> | undefined;
  private readonly pending = new Set<Promise<unknown>>();

  constructor(private readonly address: Address) {
    this.topology = topologyOf(address);
  }

  /** Resolves only with what the primary said. */
  read<Result>(work: Work<Result>): Promise<Result> {
    return this.use(async (session) => {
      const [result] = await Promise.all([
        work(session),
        requirePrimary(session),
        this.topology.confirmPrimary?.(false),
      ]);
      return result;
    });
  }

  /** Resolves once the write would outlive the primary. */
  write<Result>(work: Work<Result>): Promise<Result> {
    return this.use(async (session) => {
      const [result] = await Promise.all([work(session), requirePrimary(session)]);
      await awaitReplica(session);
      await this.topology.confirmPrimary?.(true);
      return result;
    });
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.pending);
    // Another toolbox on the same store may have begun a command meanwhile.
    if (this.pending.size > 0) return;
    this.session?.end();
    this.topology.close?.();
  }

  private async use<Result>(work: Work<Result>): Promise<Result> {
    // A connection made earlier may lead to a former primary, so its failure is not the last word.
    const mayBeStale = this.session?.isOpen === true;
    const result = this.attempt(work).catch((error: unknown) => {
      if (!mayBeStale || !needsNewConnection(error) || error instanceof NoAnswer) throw error;
      return this.attempt(work);
    });
    this.pending.add(result);
    try {
      return await result;
    } catch (error) {
      throw explain(error, this.address);
    } finally {
      this.pending.delete(result);
    }
  }

  private async attempt<Result>(work: Work<Result>): Promise<Result> {
    const session = this.session?.isOpen ? this.session : await this.connect();
    try {
      return await work(session);
    } catch (error) {
      if (needsNewConnection(error)) session.end(error);
      throw error;
    }
  }

  private connect(): Promise<Session> {
    this.connecting ??= this.topology
      .connect()
      .then((session) => (this.session = session))
      .finally(() => (this.connecting = undefined));
    return this.connecting;
  }
}

function topologyOf(address: Address): Topology {
  if (address.isCluster) return clusterTopology(address);
  if (address.sentinel !== undefined) return sentinelTopology(address, address.sentinel);
  return { connect: async () => openSession(address, address.endpoints[0], address.login) };
}

/**
 * A demoted primary goes on answering reads, with a routing table that may lack a kill. HELLO gives
 * the role to every user, where ROLE and INFO count as dangerous and are often withheld.
 */
async function requirePrimary(session: Session): Promise<void> {
  const hello = await session.sendIfAvailable<unknown[]>("HELLO", 2);
  if (new Map(pairs(hello ?? [])).get("role") === "replica") throw notPrimary("it is a replica");
}

/** Redis answers before it replicates. One replica is enough, as a failover prefers the most current. */
async function awaitReplica(session: Session): Promise<void> {
  const [, , replicas] = (await session.sendIfAvailable<unknown[]>("ROLE")) ?? [];
  if (!Array.isArray(replicas) || replicas.length === 0) return;
  if ((await session.sendIfAvailable<number>("WAIT", 1, REPLICATION_LIMIT)) !== 0) return;
  throw new NotReplicated(
    `the primary has the write, but no replica confirmed it in ${REPLICATION_LIMIT / SECOND} s`,
    "A failover now would lose it. Check the replicas.",
  );
}
