// No real client is pointed away from this machine here, in case the guard is broken. Other hosts
// are given only to mocks, and real clients are refused a server of this file's own.
import { execFileSync } from "node:child_process";
import dgram from "node:dgram";
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { createRequire } from "node:module";
import net from "node:net";
import tls from "node:tls";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const { guard, INSTALLED } = createRequire(import.meta.url)("./support/loopback.cjs");

/** The hosts that were refused, which then no longer fail the test. */
function takeRefusals() {
  const log = process.env.TOOLPIN_TEST_REFUSALS;
  const hosts = readFileSync(log, "utf8").trim().split("\n");
  rmSync(log);
  return hosts;
}

function guardedMocks() {
  const reached = vi.fn();
  const resolver = () => ({
    lookup: reached,
    resolve4: reached,
    Resolver: { prototype: { resolve4: reached } },
  });
  const socket = { connect: reached, destroy: vi.fn() };
  const udp = { connect: reached, send: reached };
  const names = { ...resolver(), promises: resolver() };
  guard({
    net: { Socket: { prototype: socket } },
    dns: names,
    dgram: { Socket: { prototype: udp } },
  });
  return { reached, socket, udp, names };
}

describe("on mocks", () => {
  test.each(["api.invalid", "localhost.invalid", "127.0.0.1.invalid", "192.0.2.1", "2001:db8::1"])(
    "%s is refused before any socket or lookup",
    (host) => {
      const { reached, socket, udp } = guardedMocks();
      socket.connect(443, host);
      socket.connect({ host, port: 443, path: null });
      socket.connect([{ host, port: 443 }, null]);
      expect(() => udp.send("text", 53, host)).toThrow(host);
      expect(reached).not.toHaveBeenCalled();
      expect(takeRefusals()).toEqual([host, host, host, host]);
    },
  );

  test("no name server is asked", () => {
    const { reached, names } = guardedMocks();
    for (const api of [names, names.promises]) {
      for (const ask of [api.lookup, api.resolve4, api.Resolver.prototype.resolve4])
        expect(() => ask("api.invalid")).toThrow("api.invalid");
    }
    expect(reached).not.toHaveBeenCalled();
    expect(takeRefusals()).toHaveLength(6);
  });

  test("loopback and pipes are let through", () => {
    const { reached, socket, names } = guardedMocks();
    for (const host of ["127.0.0.1", "::1", "localhost", undefined])
      socket.connect({ host, port: 1 });
    socket.connect({ path: "pipe" });
    names.lookup("localhost");
    expect(reached).toHaveBeenCalledTimes(6);
  });

  test.fails("a refusal fails the test, though nobody heard the error", () => {
    guardedMocks().socket.connect(443, "api.invalid");
  });
});

const errorOf = async (emitter) => (await once(emitter, "error"))[0];

test.each(
  Object.entries({
    fetch: (port) => fetch(`http://127.0.0.1:${port}`).catch(({ cause }) => cause),
    "fetch over TLS": (port) => fetch(`https://127.0.0.1:${port}`).catch(({ cause }) => cause),
    http: (port) => errorOf(http.get(`http://127.0.0.1:${port}`)),
    https: (port) => errorOf(https.get(`https://127.0.0.1:${port}`)),
    http2: (port) => errorOf(http2.connect(`http://127.0.0.1:${port}`)),
    net: (port) => errorOf(net.connect(port, "127.0.0.1")),
    tls: (port) => errorOf(tls.connect(port, "127.0.0.1")),
  }),
)("%s goes through the guard", async (_, connect) => {
  const connected = vi.fn((socket) => socket.destroy());
  const server = net.createServer(connected);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  onTestFinished(guard({ net, dns, dgram }, () => false));

  expect((await connect(server.address().port)).message).toContain("may not connect to 127.0.0.1");
  expect(takeRefusals()).toEqual(["127.0.0.1"]);
  expect(connected).not.toHaveBeenCalled();
});

test("the set-up puts the guard in the processes that a test starts", () => {
  const code = `Symbol.for("${INSTALLED.description}") in net.Socket.prototype.connect`;
  expect(execFileSync(process.execPath, ["-p", code], { encoding: "utf8" })).toContain("true");
});
