// One connection to one server, from its opening to its first failure. It never reconnects.
import { isIP } from "node:net";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { createClient } from "redis";
import { SECOND, within } from "../../core/time.js";
import type { Address, Endpoint, Login } from "./redis-address.js";
import { isUnavailableCommand, NoAnswer } from "./redis-errors.js";

const TIME_LIMIT = 5 * SECOND;

export type Command = (string | number)[];

/** What a session needs of a `redis` client. */
export type Client = {
  readonly isOpen: boolean;
  connect(): Promise<unknown>;
  sendCommand<Reply>(command: string[]): Promise<Reply>;
  destroy(): void;
};

/** A way to reach the primary: directly, through sentinels, or in a cluster. */
export type Topology = {
  connect(): Promise<Session>;
  /** Rejects if it is known elsewhere that the server last connected to is being replaced. */
  confirmPrimary?(hasWritten: boolean): Promise<void>;
  close?(): void;
};

export class Session {
  private readonly ready: Promise<unknown>;
  private readonly unavailable = new Set<unknown>();
  private failure: unknown;

  constructor(private readonly client: Client) {
    this.ready = client.connect();
    // The failure reaches each command that waits for the connection.
    this.ready.catch(() => {});
  }

  get isOpen(): boolean {
    return this.failure === undefined && this.client.isOpen;
  }

  async send<Reply>(...command: Command): Promise<Reply> {
    const reply = this.ready.then(() => this.client.sendCommand<Reply>(command.map(String)));
    try {
      // This timer holds the process open while a command is out, so the idle socket need not.
      return await within(TIME_LIMIT, reply, () => {
        this.end(new NoAnswer(`no answer in ${TIME_LIMIT / SECOND} s`));
        throw this.failure;
      });
    } catch (error) {
      throw this.failure ?? error;
    }
  }

  /** For a command that a proxy may lack or an ACL withhold. Once refused, it is not sent again. */
  async sendIfAvailable<Reply>(...command: Command): Promise<Reply | undefined> {
    if (this.unavailable.has(command[0])) return undefined;
    return this.send<Reply>(...command).catch((error: unknown) => {
      if (!isUnavailableCommand(error)) throw error;
      this.unavailable.add(command[0]);
      return undefined;
    });
  }

  /** The commands that are still out fail with the same `cause`. */
  end(cause: unknown = new Error("the connection was closed")): void {
    this.failure ??= cause;
    if (this.client.isOpen) this.client.destroy();
  }
}

export function openSession(address: Address, endpoint: Endpoint, login: Login): Session {
  const client = createClient({ ...login, RESP: 2, socket: socketOptions(address, endpoint) });
  // Each failure also reaches the command that met it.
  client.on("error", () => {}).unref();
  return new Session(client);
}

type SocketOptions = Endpoint & { reconnectStrategy: false; connectTimeout: number };
type TlsOptions = {
  tls: true;
  servername?: string;
  checkServerIdentity: typeof checkServerIdentity;
};

export function socketOptions(
  { isTls, endpoints }: Address,
  { host, port }: Endpoint,
): SocketOptions | (SocketOptions & TlsOptions) {
  const socket = { host, port, reconnectStrategy: false, connectTimeout: TIME_LIMIT } as const;
  if (!isTls) return socket;
  // Sentinels and clusters announce IP addresses, which few certificates list. So a server that
  // the URL does not name may also prove itself by a name that the URL does.
  const listed = endpoints.map((endpoint) => endpoint.host);
  const names = listed.includes(host) ? [host] : [host, ...listed];
  // Node sends no server name unasked, and a proxy before Redis picks its certificate by that.
  const servername = names.find((name) => isIP(name) === 0);
  const check = (_: string, certificate: PeerCertificate): Error | undefined => {
    const mismatches = names.map((name) => checkServerIdentity(name, certificate));
    return mismatches.includes(undefined) ? undefined : mismatches[0];
  };
  return { ...socket, tls: true, checkServerIdentity: check, ...(servername && { servername }) };
}

/** A flat reply as its fields and values. */
export function pairs<Value>(flat: Value[]): [Value, Value][] {
  return flat.flatMap((field, at): [Value, Value][] => {
    const value = flat[at + 1];
    return at % 2 === 0 && value !== undefined ? [[field, value]] : [];
  });
}
