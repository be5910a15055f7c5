// Real primaries, replicas, sentinels and clusters on loopback. Their failure detectors start out
// slow, so that a busy machine sets off no failover, and are made quick once a primary is killed.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { createClient } from "redis";
import { afterAll, expect, onTestFinished, vi } from "vitest";
import { freePort, stop, temporaryFolder } from "../store/tools.js";

export const PASSWORD = "hunter2/@:+";
export const SENTINEL_PASSWORD = "hunter3+x";
/** An ACL user with exactly what docs/redis.md lists. */
export const USER = `hunter-app:${encodeURIComponent(PASSWORD)}`;
export const GRANTS =
  "~{toolpin}* +@read +@write +eval +evalsha +time +select +asking +role +wait +cluster|slots +cluster|keyslot";

const children: ChildProcess[] = [];
afterAll(() => Promise.all(children.map((child) => stop(child, "SIGKILL"))));

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 120_000, interval: 25 });

export type Server = Awaited<ReturnType<typeof start>>;

async function start(lines: string[], password: string, flags: string[] = []) {
  const [folder, port] = [temporaryFolder(), await freePort()];
  const file = join(folder, "redis.conf");
  const common = [`port ${port}`, "bind 127.0.0.1", `dir "${folder}"`, `requirepass ${password}`];
  writeFileSync(file, [...common, ...lines].join("\n"));
  const child = spawn("redis-server", [file, ...flags]);
  children.push(child);
  let log = "";
  await new Promise<void>((resolve, reject) => {
    const ready = /Ready to accept|\+monitor master/;
    child.stdout.on("data", (text) => ready.test((log += text)) && resolve());
    child.stderr.on("data", (text) => (log += text));
    child.on("exit", () => reject(new Error(log)));
  });
  // A sentinel closes every connection of a server that it promotes or demotes.
  const socket = { host: "127.0.0.1", port, reconnectStrategy: false } as const;
  const client = () => createClient({ socket, password, RESP: 2 }).on("error", () => {});
  return {
    port,
    host: `127.0.0.1:${port}`,
    url: `redis://${USER}@127.0.0.1:${port}`,
    client,
    kill: () => stop(child, "SIGKILL"),
    freeze: () => child.kill("SIGSTOP"),
    thaw: () => child.kill("SIGCONT"),
    async command(...command: (string | number)[]) {
      const admin = await client().connect();
      return admin.sendCommand(command.map(String)).finally(() => admin.destroy());
    },
  };
}

export function startServer(...lines: string[]) {
  const user = `user hunter-app on >${PASSWORD} ${GRANTS}`;
  const replication = [
    "masterauth admin",
    "repl-diskless-sync-delay 0",
    "repl-timeout 600",
    "repl-ping-replica-period 1",
  ];
  return start(['save ""', user, ...replication, ...lines], "admin");
}

/** Until the primary streams its writes to the replica, and hears back. */
export async function inSync(primary: Server, replica: Server) {
  await eventually(async () => {
    expect((await replica.command("ROLE"))[3]).toBe("connected");
    await primary.command("PUBLISH", "test", "ping");
    const [, , replicas] = await primary.command("ROLE");
    expect(Number(replicas[0][2])).toBeGreaterThan(0);
  });
}

export async function startPair() {
  const primary = await startServer();
  const replica = await startServer(`replicaof 127.0.0.1 ${primary.port}`);
  await inSync(primary, replica);
  return { primary, replica };
}

export function startSentinel(primaryPort: number, ...lines: string[]) {
  const settings = ["auth-pass main admin", "down-after-milliseconds main 600000"];
  const all = [
    `monitor main 127.0.0.1 ${primaryPort} 1`,
    ...settings,
    "failover-timeout main 15000",
  ];
  return start([...all.map((line) => `sentinel ${line}`), ...lines], SENTINEL_PASSWORD, [
    "--sentinel",
  ]);
}

export const sentinelUrl = (...hosts: string[]) =>
  `redis://${USER}@${hosts.join()}?sentinel=main&sentinelPassword=${SENTINEL_PASSWORD}`;

export async function startSentinels() {
  const { primary, replica } = await startPair();
  const sentinels = [await startSentinel(primary.port), await startSentinel(primary.port)];
  const [leader] = sentinels;
  await eventually(async () => {
    const [seen] = await leader.command("SENTINEL", "REPLICAS", "main");
    expect(seen[seen.indexOf("master-link-status") + 1]).toBe("ok");
  });
  return {
    primary,
    replica,
    sentinels,
    url: sentinelUrl(...sentinels.map(({ host }) => host)),
    // Only one sentinel stands for election, so that no vote is split.
    noticeFailure: () => leader.command("SENTINEL", "SET", "main", "down-after-milliseconds", 500),
  };
}

export async function startClusterNode(...lines: string[]) {
  const bus = await freePort();
  const settings = [
    `cluster-port ${bus}`,
    "cluster-node-timeout 600000",
    "cluster-replica-validity-factor 0",
  ];
  return { ...(await startServer("cluster-enabled yes", ...settings, ...lines)), bus };
}

export const clusterIsUp = (node: Server) =>
  eventually(async () =>
    expect(await node.command("CLUSTER", "INFO")).toContain("cluster_state:ok"),
  );

/** Three primaries. The first holds the store's slot, and has a replica. */
export async function startCluster() {
  const nodes: Awaited<ReturnType<typeof startClusterNode>>[] = [];
  while (nodes.length < 4) nodes.push(await startClusterNode());
  const [primary, second, third, replica] = nodes;
  const slot = await primary.command("CLUSTER", "KEYSLOT", "{toolpin}");
  await primary.command("CLUSTER", "ADDSLOTSRANGE", slot, slot + 1);
  await second.command("CLUSTER", "ADDSLOTSRANGE", 0, slot - 1);
  await third.command("CLUSTER", "ADDSLOTSRANGE", slot + 2, 16383);
  for (const [at, node] of nodes.entries()) {
    await node.command("CLUSTER", "SET-CONFIG-EPOCH", at + 1);
    for (const { port, bus } of nodes.slice(0, at))
      await node.command("CLUSTER", "MEET", "127.0.0.1", port, bus);
  }
  const id = await primary.command("CLUSTER", "MYID");
  await eventually(() => replica.command("CLUSTER", "REPLICATE", id));
  await inSync(primary, replica);
  for (const node of nodes) {
    await clusterIsUp(node);
    await eventually(async () =>
      expect(await node.command("CLUSTER", "REPLICAS", id)).toHaveLength(1),
    );
  }
  const survivors = [second, third, replica];
  return {
    primary,
    replica,
    second,
    third,
    slot,
    // Only the node that will die is named, so the others have to be learned.
    url: `${primary.url}?cluster=true`,
    noticeFailure: () =>
      Promise.all(
        survivors.map((node) => node.command("CONFIG", "SET", "cluster-node-timeout", 1000)),
      ),
  };
}

/** A fixed address before a changing primary, as a DNS name is: open connections stay where they are. */
export async function startEndpoint(target: Server) {
  const pipes = new Set<[Socket, Socket]>();
  const server = createServer((near) => {
    const far = connect(endpoint.target.port, "127.0.0.1");
    pipes.add([near, far]);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from
        .on("error", () => {})
        .on("close", () => to.destroy())
        .pipe(to);
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const pipe of pipes) pipe[0].destroy();
    server.close();
  });
  const endpoint = {
    target,
    url: `redis://${USER}@127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Each open connection carries one more request, and is cut in place of the reply. */
    loseNextReply() {
      for (const [near, far] of pipes)
        far
          .unpipe(near)
          .once("data", () => near.destroy())
          .resume();
    },
  };
  return endpoint;
}
