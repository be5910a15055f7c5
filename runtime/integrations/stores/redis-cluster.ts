// Reaches the one shard of a Redis Cluster that holds the store.
import { createCluster, ErrorReply } from "redis";
import { nameOf, type Address, type Endpoint } from "./redis-address.js";
import { notPrimary } from "./redis-errors.js";
import {
  openSession,
  Session,
  socketOptions,
  type Client,
  type Topology,
} from "./redis-session.js";

/** These are about a server, not a key, and the cluster client would send them to other shards. */
const FOR_THE_PRIMARY = new Set<unknown>(["HELLO", "ROLE", "WAIT", "TIME"]);

/** A row of CLUSTER SLOTS: a range of slots, its primary, then its replicas. */
type SlotRange = [from: number, to: number, ...nodes: [host: string | null, port: number][]];

/** So many nodes are remembered, to be asked along with the URL's, which may all be gone. */
const SPARE_SEEDS = 5;

/** A node that is up, the store's slot, and some other nodes. */
type Seed = { endpoint: Endpoint; slot: number; spares: Endpoint[] };

export function clusterTopology(address: Address): Topology {
  let spares: Endpoint[] = [];
  return {
    async connect() {
      const seed = await findSeed(address, distinct([...address.endpoints, ...spares]));
      spares = seed.spares;
      return new Session(clusterClient(address, seed));
    },
  };
}

/** The first to answer. The cluster client asks its seeds in turn, and would wait on one that hangs. */
async function findSeed(address: Address, endpoints: Endpoint[]): Promise<Seed> {
  const asked = endpoints.map((endpoint) => ({
    endpoint,
    session: openSession(address, endpoint, address.login),
  }));
  try {
    return await Promise.any(
      asked.map(({ endpoint, session }) => ask(session, endpoint, address.root)),
    );
  } finally {
    for (const { session } of asked) session.end();
  }
}

async function ask(session: Session, endpoint: Endpoint, root: string): Promise<Seed> {
  const [slot, ranges] = await Promise.all([
    session.send<number>("CLUSTER", "KEYSLOT", root),
    session.send<SlotRange[]>("CLUSTER", "SLOTS"),
    // A node that is cut off from the others has a stale map, and answers this with CLUSTERDOWN.
    session.send("EXISTS", root).catch((error: unknown) => {
      if (!(error instanceof ErrorReply && /^(MOVED|ASK) /.test(error.message))) throw error;
    }),
  ]);
  const nodes = ranges.flatMap(([, , ...shard]) =>
    shard.map(([host, port]) => announced(host, port, endpoint)),
  );
  return { endpoint, slot, spares: distinct(nodes).slice(0, SPARE_SEEDS) };
}

function distinct(nodes: Endpoint[]): Endpoint[] {
  return [...new Map(nodes.map((node) => [nameOf(node), node])).values()];
}

/** A node with no host is on the host that was asked. The client would take it for localhost. */
function announced(host: string | null, port: number, asked: Endpoint): Endpoint {
  return { host: host === null || ["", "null", "?"].includes(host) ? asked.host : host, port };
}

function clusterClient(address: Address, { endpoint, slot }: Seed): Client {
  const socket = socketOptions(address, endpoint);
  const cluster = createCluster({
    RESP: 2,
    rootNodes: [{ socket: { ...socket, socketTimeout: socket.connectTimeout } }],
    defaults: { ...address.login, socket },
    minimizeConnections: true,
    nodeAddressMap(name) {
      const colon = name.lastIndexOf(":");
      const node = announced(name.slice(0, colon), Number(name.slice(colon + 1)), endpoint);
      return socketOptions(address, node);
    },
  });
  // Each failure also reaches the command that met it.
  cluster.on("error", () => {});
  let first: string | undefined;

  /** A scan's cursor and a WAIT mean nothing on another server, so a new primary ends the session. */
  function primary(): (typeof cluster.masters)[number] {
    const node = cluster.slots[slot]?.master;
    first ??= node?.address;
    if (node === undefined || node.address !== first) throw notPrimary("the primary has changed");
    return node;
  }

  return {
    get isOpen() {
      return cluster.isOpen;
    },
    connect: () => cluster.connect(),
    async sendCommand<Reply>(command: string[]): Promise<Reply> {
      try {
        const client = await cluster.nodeClient(primary());
        if (FOR_THE_PRIMARY.has(command[0])) return await client.sendCommand<Reply>(command);
        const reply = await cluster.sendCommand<Reply>(address.root, false, command);
        primary();
        return reply;
      } finally {
        for (const { client } of cluster.masters) client?.unref();
      }
    },
    destroy: () => cluster.destroy(),
  };
}
