import { createHash } from "node:crypto";
import { isIP } from "node:net";
import { createClient, DisconnectsClientError } from "redis";
import { SECOND, within } from "../../core/time.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { wrongFormat } from "../../store/records.js";
import { FORMAT_ERROR } from "./redis-scripts.js";

const TIME_LIMIT = 5 * SECOND;
const NO_ANSWER = `no answer in ${TIME_LIMIT / SECOND} s`;

type Client = {
  readonly isOpen: boolean;
  sendCommand<Reply>(command: string[]): Promise<Reply>;
  destroy(): void;
};

type Address = { url: URL; shown: string; secrets: string[]; prefix: string };

function readAddress(text: string): Address {
  try {
    const url = new URL(text);
    // A password with a bare "/", "?" or "#" in it spills into the parts that messages show.
    const sound = /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname);
    if (sound && url.hostname !== "" && !`${url.search}${url.hash}`.includes("@")) {
      return {
        url,
        shown: `${url.protocol}//${url.host}${url.pathname}`,
        secrets: [url.password, url.username].flatMap((part) => [part, decodeURIComponent(part)]),
        prefix: url.searchParams.get("prefix") ?? "toolpin",
      };
    }
  } catch {
    // The parser's own error quotes the URL.
  }
  throw new ToolpinError(
    "invalid_options",
    "The Redis URL cannot be read. Write it as redis://user:password@host:6379/0 (rediss:// for TLS), with the password percent-encoded.",
  );
}

/** An ignored `?prefx=` would share another project's routing, and `?ssl=true` send the password bare. */
function requireKnownQuery({ searchParams }: URL): void {
  if ([...searchParams].every(([key, value]) => key === "prefix" && value !== "")) return;
  throw new ToolpinError(
    "invalid_options",
    'After "?", a Redis URL takes only prefix=<name>. For TLS write rediss://, and for a database end the address with /<number>.',
  );
}

/** Node sends no server name unasked, and a proxy before Redis picks its certificate by that. */
function tlsOptions({ protocol, hostname }: URL): { tls: true; servername: string } | undefined {
  const isName = !hostname.startsWith("[") && isIP(hostname) === 0;
  return protocol === "rediss:" && isName ? { tls: true, servername: hostname } : undefined;
}

function remedyFor(reason: string): string {
  if (/certificate required/.test(reason)) return "toolpin sends no client certificate.";
  if (/cert/.test(reason))
    return "Check the host name. To trust a private authority, set NODE_EXTRA_CA_CERTS to its certificate file.";
  if (/^(NOAUTH|WRONGPASS)/.test(reason)) return "Check the URL's user and password.";
  return "Check the URL (rediss:// for TLS) and that Redis is running.";
}

/** One connection, made again at the next command after it fails. Nothing is queued meanwhile. */
export class RedisConnection {
  private readonly address: Address;
  private current: { client: Client; ready: Promise<unknown> } | undefined;
  private readonly pending = new Set<Promise<unknown>>();

  constructor(url: string) {
    this.address = readAddress(url);
    requireKnownQuery(this.address.url);
  }

  /** The address without credentials. */
  get place(): string {
    return this.address.shown;
  }

  /** The store's own key. The braces keep every key that extends it in one cluster slot. */
  get root(): string {
    return `{${this.address.prefix}}`;
  }

  send<Reply>(...command: (string | number)[]): Promise<Reply> {
    return this.use((client) => client.sendCommand<Reply>(command.map(String)));
  }

  run<Reply>(script: string, ...values: (string | number)[]): Promise<Reply> {
    const rest = ["1", this.root, ...values.map(String)];
    const digest = createHash("sha1").update(script).digest("hex");
    return this.use((client) =>
      client.sendCommand<Reply>(["EVALSHA", digest, ...rest]).catch((error: unknown) => {
        if (!(error instanceof Error && error.message.startsWith("NOSCRIPT"))) throw error;
        return client.sendCommand<Reply>(["EVAL", script, ...rest]);
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.pending);
    // Another toolbox on the same store may have begun a command meanwhile.
    if (this.pending.size === 0 && this.current?.client.isOpen) this.current.client.destroy();
  }

  private async use<Reply>(work: (client: Client) => Promise<Reply>): Promise<Reply> {
    const reply = this.attempt(work);
    this.pending.add(reply);
    try {
      return await reply;
    } catch (error) {
      throw this.explain(error);
    } finally {
      this.pending.delete(reply);
    }
  }

  private async attempt<Reply>(work: (client: Client) => Promise<Reply>): Promise<Reply> {
    if (!this.current?.client.isOpen) {
      const socket = { reconnectStrategy: false, connectTimeout: TIME_LIMIT } as const;
      const { url } = this.address;
      const client = createClient({
        url: url.href,
        RESP: 2,
        socket: { ...socket, ...tlsOptions(url) },
      });
      // Each failure also reaches the command that met it. The time limit's timer holds the
      // process open while a command is out, so the idle socket need not.
      client.on("error", () => {}).unref();
      this.current = { client, ready: client.connect() };
    }
    const { client, ready } = this.current;
    const reply = ready.then(() => work(client));
    return within(TIME_LIMIT, reply, () => {
      if (client.isOpen) client.destroy();
      throw new Error(NO_ANSWER);
    });
  }

  /** The client's own error is left out as a cause, since it may hold the URL or an AUTH command. */
  private explain(error: unknown): ToolpinError {
    if (error instanceof ToolpinError) return error;
    const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
    const message = first instanceof Error ? first.message : String(first);
    // One command's time limit ends all that share its connection.
    const said = first instanceof DisconnectsClientError ? NO_ANSWER : message.trim();
    if (said.startsWith(FORMAT_ERROR)) return wrongFormat(this.place, said.split(" ")[1]);
    const reason = this.address.secrets
      .filter((secret) => secret !== "")
      .reduce((text, secret) => text.replaceAll(secret, "***"), said.replace(/\.$/, ""));
    return new ToolpinError(
      "store_unavailable",
      `Cannot use the store at ${this.place}: ${reason}. ${remedyFor(said)}`,
    );
  }
}
