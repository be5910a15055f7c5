// Refuses every connection and DNS query that would leave this machine, before a socket is opened.
// It is CommonJS so that `node --require` can put it in each process that a test starts.
const dgram = require("node:dgram");
const dns = require("node:dns");
const { appendFileSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");

const { isIP, isIPv4 } = net;

const INSTALLED = Symbol.for("toolpin.test.loopback");

/** Judges the text alone: no name is looked up. */
function isLoopback(host) {
  if (isIPv4(host)) return host.startsWith("127.");
  return /^(localhost|::1|::ffff:127(\.\d+){3})$/i.test(host);
}

/** The host that `socket.connect(...args)` names; `undefined` for a pipe. */
function hostOfConnect(args) {
  // `net.connect` passes its arguments on as one array.
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  if (typeof first === "object" && first !== null)
    return first.path ? undefined : first.host || "localhost";
  return typeof second === "string" && second !== "" ? second : "localhost";
}

/** Wraps the given modules, and returns the function that undoes it. */
function guard({ net, dns, dgram }, isAllowed = isLoopback) {
  const originals = [];
  const wrap = (owner, name, refusalOf, refuse) => {
    const original = owner[name];
    originals.push([owner, name, original]);
    owner[name] = function (...args) {
      const error = refusalOf(args);
      if (error === undefined) return original.apply(this, args);
      if (refuse === undefined) throw error;
      return refuse(this, error);
    };
    // `promisify(dns.lookup)` reads a symbol on the function.
    for (const key of Object.getOwnPropertySymbols(original)) owner[name][key] = original[key];
  };
  const check = (host) => (!host || isAllowed(host) ? undefined : refusal(host));

  wrap(
    net.Socket.prototype,
    "connect",
    (args) => check(hostOfConnect(args)),
    (socket, error) => {
      // As after any failed connection, the error comes once the caller is listening for it.
      socket.connecting = true;
      setImmediate(() => socket.destroy(error));
      return socket;
    },
  );
  for (const api of [dns, dns.promises]) {
    // An address needs no query, and a server looks up the one that it listens on.
    wrap(api, "lookup", ([host]) => (isIP(host) ? undefined : check(host)));
    // These ask a name server, whatever the name.
    for (const owner of [api, api.Resolver.prototype]) {
      const queries = Object.getOwnPropertyNames(owner).filter((name) =>
        /^(resolve|reverse|lookupService)/.test(name),
      );
      for (const name of queries) wrap(owner, name, ([host]) => refusal(`a name server (${host})`));
    }
  }
  for (const name of ["connect", "send"]) {
    const hostOf = (args) => args.slice(1).find((arg) => typeof arg === "string");
    wrap(dgram.Socket.prototype, name, (args) => check(hostOf(args)));
  }
  syncBuiltinESMExports();
  return () => {
    for (const [owner, name, original] of originals) owner[name] = original;
    syncBuiltinESMExports();
  };
}

/** Also written down, so that the test fails even if a client swallows the error. */
function refusal(host) {
  const log = process.env.TOOLPIN_TEST_REFUSALS;
  if (log) appendFileSync(log, `${host}\n`);
  return new Error(`A test may not connect to ${host}. Give the client a server on 127.0.0.1.`);
}

if (!(INSTALLED in Reflect.get(net.Socket.prototype, "connect"))) {
  guard({ net, dns, dgram });
  net.Socket.prototype.connect[INSTALLED] = true;
}

module.exports = { guard, INSTALLED, isLoopback };
