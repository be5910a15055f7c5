import { createHash } from "node:crypto";
import { createClient } from "redis";
import { wrongFormat } from "../../store/records.js";
import { SECOND, within } from "../../store/time.js";
import { ToolpinError } from "../../toolpin-error.js";
import { FORMAT_ERROR } from "./redis-scripts.js";

const TIME_LIMIT = 5 * SECOND;

type Client = {
  readonly isOpen: boolean;
  sendCommand<Reply>(command: string[]): Promise<Reply>;
  destroy(): void;
};

type Address = { url: string; shown: string; secrets: string[]; prefix: string };

function readAddress(text: string): Address {
  try {
    const url = new URL(text);
    // A password with a bare "/", "?" or "#" in it spills into the parts that messages show.
    const sound = /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname);
    if (sound && url.hostname !== "" && !`${url.search}${url.hash}`.includes("@")) {
      return {
        url: url.href,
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

/** One connection, made again at the next command after it fails. Nothing is queued meanwhile. */
export class RedisConnection {
  private readonly address: Address;
  private current: { client: Client; ready: Promise<unknown> } | undefined;
  private readonly pending = new Set<Promise<unknown>>();

  constructor(url: string) {
    this.address = readAddress(url);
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
      const client = createClient({ url: this.address.url, RESP: 2, socket });
      // Each failure also reaches the command that met it. The time limit's timer holds the
      // process open while a command is out, so the idle socket need not.
      client.on("error", () => {}).unref();
      this.current = { client, ready: client.connect() };
    }
    const { client, ready } = this.current;
    const reply = ready.then(() => work(client));
    return within(TIME_LIMIT, reply, () => {
      if (client.isOpen) client.destroy();
      throw new Error(`no answer in ${TIME_LIMIT / SECOND} s`);
    });
  }

  /** The client's own error is left out as a cause, since it may hold the URL or an AUTH command. */
  private explain(error: unknown): ToolpinError {
    if (error instanceof ToolpinError) return error;
    const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
    const said = first instanceof Error ? first.message : String(first);
    if (said.startsWith(FORMAT_ERROR)) return wrongFormat(this.place, said.split(" ")[1]);
    const reason = this.address.secrets
      .filter((secret) => secret !== "")
      .reduce((text, secret) => text.replaceAll(secret, "***"), said.replace(/\.$/, ""));
    return new ToolpinError(
      "store_unavailable",
      `Cannot use the store at ${this.place}: ${reason}. Check the URL and that Redis is running.`,
    );
  }
}
