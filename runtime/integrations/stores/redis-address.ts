// What a Redis URL says: which servers, how to sign in, and which keys.
import { ToolpinError } from "../../core/toolpin-error.js";

export type Endpoint = { host: string; port: number };

/** Who to sign in as, and to which database. */
export type Login = { username?: string; password?: string; database?: number };

export type Address = {
  /** The one server, or the cluster nodes or sentinels that are asked where the primary is. */
  endpoints: [Endpoint, ...Endpoint[]];
  isTls: boolean;
  login: Login;
  isCluster: boolean;
  /** `name` is what the sentinels call the primary. They have passwords of their own. */
  sentinel: { name: string; login: Login } | undefined;
  /** The address without credentials. */
  place: string;
  secrets: string[];
  /** The store's own key. The braces keep every key that extends it in one cluster slot. */
  root: string;
};

const SETTINGS = ["prefix", "cluster", "sentinel", "sentinelUsername", "sentinelPassword"];

/** Throws `invalid_options`, and never quotes the URL. */
export function readAddress(text: string): Address {
  const address = parse(text);
  if (address.isCluster && address.sentinel !== undefined) {
    throw refusal("A Redis URL takes cluster=true or sentinel=<name>, not both.");
  }
  if (address.endpoints.length > 1 && !address.isCluster && address.sentinel === undefined) {
    throw refusal("A Redis URL with several hosts needs ?cluster=true or ?sentinel=<name>.");
  }
  if (address.isCluster && address.login.database !== undefined) {
    throw refusal("A Redis Cluster has only database 0. Keep projects apart with prefix=<name>.");
  }
  // Redis ignores an empty hash tag, and would scatter the keys over the cluster.
  if (address.isCluster && address.root.startsWith("{}")) {
    throw refusal('In a Redis Cluster, the prefix cannot begin with "}". Choose another.');
  }
  return address;
}

function parse(text: string): Address {
  try {
    // A URL holds one host, so each of a list is read in a URL of its own.
    const parts = /^(rediss?:\/\/(?:[^/?#]*@)?)([^/?#]*)([^]*)$/i.exec(text.trim());
    const [, start = "", hosts = "", rest = ""] = parts ?? [];
    const [url, ...others] = hosts.split(",").map((host) => new URL(start + host.trim() + rest));
    if (url !== undefined && [url, ...others].every(isSound)) return addressOf(url, others);
  } catch (error) {
    // The parser's own error quotes the URL.
    if (error instanceof ToolpinError) throw error;
  }
  throw refusal(
    "The Redis URL cannot be read. Write it as redis://user:password@host:6379/0 (rediss:// for TLS), with the password percent-encoded.",
  );
}

/** A password with a bare "/", "?" or "#" in it spills into the parts that messages show. */
function isSound({ hostname, port, pathname, search, hash }: URL): boolean {
  const hasSpilled = !/^\/?\d*$/.test(pathname) || `${search}${hash}`.includes("@");
  return hostname !== "" && port !== "0" && !hasSpilled;
}

function addressOf(url: URL, others: URL[]): Address {
  requireKnownSettings(url.searchParams);
  // In a password, "+" is not a space.
  const literal = new URLSearchParams(url.search.replaceAll("+", "%2B"));
  const name = literal.get("sentinel");
  const sentinelLogin = loginOf(literal.get("sentinelUsername"), literal.get("sentinelPassword"));
  const login = loginOf(decodeURIComponent(url.username), decodeURIComponent(url.password));
  const database = Number(url.pathname.slice(1));
  const endpointOf = ({ hostname, port }: URL): Endpoint => ({
    host: hostname.replace(/^\[(.*)\]$/, "$1"),
    port: Number(port) || (name === null ? 6379 : 26379),
  });
  return {
    endpoints: [endpointOf(url), ...others.map(endpointOf)],
    isTls: url.protocol === "rediss:",
    login: { ...login, ...(database > 0 && { database }) },
    isCluster: literal.has("cluster"),
    sentinel: name === null ? undefined : { name, login: sentinelLogin },
    place: `${url.protocol}//${[url, ...others].map(({ host }) => host).join()}${url.pathname}`,
    secrets: [url.password, url.username, ...[login, sentinelLogin].flatMap(secretsOf)]
      .filter((secret) => secret !== "")
      .toSorted((a, b) => b.length - a.length),
    root: `{${url.searchParams.get("prefix") ?? "toolpin"}}`,
  };
}

function loginOf(username: string | null, password: string | null): Login {
  return { ...(username && { username }), ...(password && { password }) };
}

function secretsOf({ username = "", password = "" }: Login): string[] {
  return [username, password];
}

/** An ignored `?prefx=` would share another project's routing, and `?ssl=true` send the password bare. */
function requireKnownSettings(settings: URLSearchParams): void {
  const isKnown = ([key, value]: [string, string]): boolean =>
    SETTINGS.includes(key) &&
    (key === "cluster" ? value === "true" : value !== "") &&
    (!key.startsWith("sentinel") || settings.has("sentinel"));
  if ([...settings].every(isKnown)) return;
  throw refusal(
    'After "?", a Redis URL takes only prefix=<name>, cluster=true, and sentinel=<name> with its sentinelUsername and sentinelPassword. For TLS write rediss://, and for a database end the address with /<number>.',
  );
}

function refusal(message: string): ToolpinError {
  return new ToolpinError("invalid_options", message);
}

export function nameOf({ host, port }: Endpoint): string {
  return `${host}:${port}`;
}
