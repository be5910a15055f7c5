import { execFileSync } from "node:child_process";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { beforeAll, describe, expect, test } from "vitest";
import { redisStore } from "../../runtime/integrations/redis.js";
import { findProgram, freePort, RedisServer, temporaryFolder } from "../store/tools.js";
import { bin, run, type Scratch } from "../support/scratch.js";
import { searchProject, V1, V2 } from "./project.js";

test("the host's name is sent, for a proxy to choose its certificate by", async () => {
  const names: string[] = [];
  const proxy = createServer({
    SNICallback(name, done) {
      names.push(name);
      done(new Error("No certificate."));
    },
  }).listen(0, "localhost");
  await once(proxy, "listening");
  const store = redisStore(`rediss://localhost:${(proxy.address() as AddressInfo).port}`);
  await Promise.allSettled([store.readRouting()]);
  proxy.close();
  expect(names).toEqual(["localhost"]);
});

const canRun = ["redis-server", "openssl"].every((name) => findProgram([name], "the TLS tests"));

describe.skipIf(!canRun)("Redis with a certificate for localhost", () => {
  const redis = new RedisServer("hunter2");
  const folder = temporaryFolder();
  const trusting = { NODE_EXTRA_CA_CERTS: join(folder, "cert.pem") };
  let project: Scratch;
  let port: number;

  beforeAll(async () => {
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem";
    execFileSync("openssl", [...request.split(" "), "-out", "cert.pem"], {
      cwd: folder,
      stdio: "pipe",
    });
    port = await freePort();
    await redis.start({
      "tls-port": port,
      "tls-cert-file": join(folder, "cert.pem"),
      "tls-key-file": join(folder, "key.pem"),
      "tls-auth-clients": "no",
    });
    project = await searchProject(V1, V2);
  });

  const kill = (host: string, env: object) => {
    const store = `rediss://:hunter2@${host}:${port}`;
    const args = [bin, "route", "search@1", "--kill", "temporary", "--store", store];
    return run(process.execPath, args, project.root, env);
  };

  test.each([
    ["is not trusted", "localhost", {}, /self-signed certificate.*NODE_EXTRA_CA_CERTS/],
    ["is for another name", "127.0.0.1", trusting, /does not match.*Check the host name/],
  ])("is refused if it %s", async (_, host, env, message) => {
    const { code, output } = await kill(host, env);
    expect([code, output]).toEqual([2, expect.stringMatching(message)]);
    expect(output).not.toContain("hunter2");
  });

  test("is used once it is trusted", async () => {
    expect(await kill("localhost", trusting)).toMatchObject({ code: 0 });
    expect(await redis.command("HGET", "{toolpin}", "routing")).toContain('"killed":"temporary"');
  });
});
