// Each kind of URL as users meet it: in the CLI, over TLS, in a process that ends, and written wrong.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { redisStore } from "../../runtime/integrations/redis.js";
import { readAddress } from "../../runtime/integrations/stores/redis-address.js";
import { searchProject, V1, V2 } from "../fleet/project.js";
import { findProgram, freePort, temporaryFolder } from "../store/tools.js";
import { bin, run, type Scratch } from "../support/scratch.js";
import {
  clusterIsUp,
  SENTINEL_PASSWORD,
  sentinelUrl,
  startClusterNode,
  startSentinel,
  startServer,
  USER,
  type Server,
} from "./servers.js";
import { open } from "./stores.js";

test.each([
  ["redis://:hunter2@a:1,b:2", /several hosts needs/],
  ["redis://:hunter2@a:1,?cluster=true", /cannot be read/],
  ["redis://:hunter2@a:1,:2?cluster=true", /cannot be read/],
  ["redis://:hunter2@?sentinel=main", /cannot be read/],
  ["redis://:hunter2@a:0", /cannot be read/],
  ["redis://a?sentinel=main&sentinelPassword=hunter@2", /percent-encoded/],
  ["redis://a?sentinel=main&sentinelPassword=x&hunter2", /takes only/],
  ["redis://a?sentinelPassword=hunter2", /takes only/],
  ["redis://:hunter2@a?sentinel=", /takes only/],
  ["redis://:hunter2@a?cluster=false", /takes only/],
  ["redis://:hunter2@a?cluster=true&sentinel=main", /not both/],
  ["redis://:hunter2@a/1?cluster=true", /only database 0/],
  ["redis://:hunter2@a?cluster=true&prefix=}x", /prefix cannot begin/],
])("%s is refused, and not quoted", async (url, message) => {
  const error = await (async () => redisStore(url))().catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_options", message: expect.stringMatching(message) });
  expect(inspect(error, { depth: null })).not.toContain("hunter");
});

test("a list takes names, IPv6 addresses and spaces, and a password may hold a comma", () => {
  expect(
    readAddress(
      " REDISS://me:a,b@one, [::1]:7/3?sentinel=main&sentinelUsername=s&sentinelPassword=x+%26\n",
    ),
  ).toMatchObject({
    endpoints: [
      { host: "one", port: 26379 },
      { host: "::1", port: 7 },
    ],
    isTls: true,
    login: { username: "me", password: "a,b", database: 3 },
    sentinel: { name: "main", login: { username: "s", password: "x+&" } },
    place: "rediss://one,[::1]:7/3",
  });
});

const canRun = ["redis-server", "openssl"].every((name) =>
  findProgram([name], "the Redis URL tests"),
);

describe.skipIf(!canRun)("with real servers", () => {
  const folder = temporaryFolder();
  const trusting = { NODE_EXTRA_CA_CERTS: join(folder, "cert.pem") };
  const urls: Record<string, string> = {};
  let project: Scratch;
  let primary: Server, sentinel: Server, node: Server;

  beforeAll(async () => {
    const request =
      "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem";
    execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe" });
    const tls = (port: number) => [
      `tls-port ${port}`,
      `tls-cert-file "${folder}/cert.pem"`,
      `tls-key-file "${folder}/key.pem"`,
      `tls-ca-cert-file "${folder}/cert.pem"`,
      "tls-auth-clients no",
    ];
    // The certificate is for localhost, and both kinds of server announce 127.0.0.1.
    const nodePort = await freePort();
    node = await startClusterNode(
      ...tls(nodePort),
      "tls-cluster yes",
      "cluster-announce-ip 127.0.0.1",
    );
    await node.command("CLUSTER", "ADDSLOTSRANGE", 0, 16383);
    const primaryPort = await freePort();
    primary = await startServer(...tls(primaryPort));
    sentinel = await startSentinel(primary.port, "user hunter-watch on >hunter4 +sentinel");
    const sentinelPort = await freePort();
    await startSentinel(primaryPort, ...tls(sentinelPort), "tls-replication yes");
    urls.sentinel = sentinelUrl(sentinel.host);
    urls.cluster = `${node.url}?cluster=true`;
    urls["sentinel over TLS"] = sentinelUrl(`localhost:${sentinelPort}/2`).replace(
      "redis",
      "rediss",
    );
    urls["cluster over TLS"] = `rediss://${USER}@localhost:${nodePort}?cluster=true`;
    project = await searchProject(V1, V2);
    await clusterIsUp(node);
  });

  const kill = (url: string, env: object) =>
    run(
      process.execPath,
      [bin, "route", "search@1", "--kill", "temporary", "--store", url],
      project.root,
      env,
    );

  test.each(["sentinel", "cluster"])(
    "the CLI kills through a %s over TLS, once it is trusted",
    async (kind) => {
      const url = urls[`${kind} over TLS`];
      const refused = await kill(url, {});
      expect(refused).toMatchObject({
        code: 2,
        output: expect.stringMatching(/self-signed.*NODE_EXTRA_CA_CERTS/),
      });
      const misnamed = await kill(url.replace("localhost", "127.0.0.1"), trusting);
      expect(misnamed).toMatchObject({
        code: 2,
        output: expect.stringContaining("does not match"),
      });
      const done = await kill(url, trusting);
      expect(done).toMatchObject({ code: 0 });
      expect(refused.output + misnamed.output + done.output).not.toContain("hunter");
      const direct = kind === "cluster" ? urls.cluster : `${primary.url}/2`;
      expect((await open(direct).readRouting())?.text).toContain('"killed":"temporary"');
    },
  );

  test.each(["sentinel", "cluster"])(
    "a process that never closes its %s store still exits",
    async (kind) => {
      const module = pathToFileURL(
        join(import.meta.dirname, "../../dist/runtime/integrations/redis.js"),
      );
      const program = `const store = (await import("${module.href}")).redisStore(process.argv[1]);
      console.log(await store.readEntries("bundle"));
      setInterval(() => store.readRouting(), 100).unref();`;
      const ended = await run(
        process.execPath,
        ["--input-type=module", "-e", program, urls[kind]],
        project.root,
      );
      expect(ended).toMatchObject({ code: 0, output: "[]\n" });
    },
  );

  test("sentinels take an ACL user of their own", async () => {
    const url = urls.sentinel.replace(SENTINEL_PASSWORD, "hunter4&sentinelUsername=hunter-watch");
    expect(await open(url).readRouting()).toEqual({ revision: 0, text: "" });
  });

  test.each([
    [
      "a wrong password in a cluster",
      () => urls.cluster.replace("hunter2", "hunter9"),
      /WRONGPASS.*user and password/,
    ],
    [
      "a wrong password behind sentinels",
      () => urls.sentinel.replace("hunter2", "hunter9"),
      /WRONGPASS.*user and password/,
    ],
    [
      "a wrong sentinel password",
      () => urls.sentinel.replace("hunter3", "hunter9"),
      /WRONGPASS.*sentinelPassword/,
    ],
    ["no sentinel password", () => urls.sentinel.replace(/&.*/, ""), /NOAUTH.*sentinelPassword/],
    [
      "a wrong primary's name",
      () => urls.sentinel.replace("=main", "=mian"),
      /No such master.*sentinel monitor/,
    ],
    [
      "a sentinel taken for a server",
      () => `redis://:${SENTINEL_PASSWORD}@${sentinel.host}`,
      /add \?sentinel=/,
    ],
    ["a server taken for a cluster", () => `${primary.url}?cluster=true`, /take cluster=true out/],
    [
      "keys that the user may not use",
      () => `${urls.cluster}&prefix=other`,
      /NOPERM.*Grant the user/,
    ],
  ])("%s is named, without credentials", async (_, url, message) => {
    const error = await open(url())
      .readRouting()
      .catch((thrown) => thrown);
    expect(error).toMatchObject({
      code: "store_unavailable",
      message: expect.stringMatching(message),
    });
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain("hunter");
  });
});
