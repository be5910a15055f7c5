// Tells a server that hangs from one that is only slow.
import type { JSONRPCRequest } from "@modelcontextprotocol/client";
import { LISTEN } from "./messages.js";

export type InFlight = {
  request: JSONRPCRequest;
  /** When it was sent, or last reported progress. */
  since: number;
  /** Text that is no message came after that, and may have been its answer. */
  sawStrayText?: boolean;
  /** It is being sent for the second time. */
  isRepeat?: boolean;
};

export type Verdict =
  | { kind: "hung"; reason: string }
  | { kind: "overdue"; request: JSONRPCRequest; reason: string }
  | { kind: "ping"; about: JSONRPCRequest };

/** These requests should be quick, so an answered ping does not extend their time limit. */
const QUICK_METHODS = /^initialize$|^server\/discover$|\/list$/;

export class Watchdog {
  #heardAt = 0;
  #pingedAt: number | undefined;
  readonly #limit: string;

  constructor(private readonly timeoutMs: number) {
    this.#limit = `${timeoutMs / 1000} s`;
  }

  /** The server has shown that it is alive, or has a good reason to be silent. */
  reset(): void {
    this.#heardAt = performance.now();
    this.#pingedAt = undefined;
  }

  check(inFlight: Iterable<InFlight>): Verdict | undefined {
    const now = performance.now();
    const half = this.timeoutMs / 2;
    const waiting = [...inFlight].filter(({ request }) => request.method !== LISTEN);
    const late = waiting.find(
      ({ request, since, sawStrayText }) =>
        now - since > this.timeoutMs && (sawStrayText || QUICK_METHODS.test(request.method)),
    );
    if (late !== undefined) {
      const { request, sawStrayText } = late;
      const stray = sawStrayText ? "wrote text that is not MCP, and " : "";
      const reason = `${stray}did not answer ${request.method} within ${this.#limit}`;
      // Other requests may be doing well, and a restart would end them.
      return waiting.length > 1 ? { kind: "overdue", request, reason } : { kind: "hung", reason };
    }
    if (this.#pingedAt !== undefined) {
      const reason = `answered nothing for ${this.#limit}, not even a ping`;
      return now - this.#pingedAt > half ? { kind: "hung", reason } : undefined;
    }
    const slow = waiting.find(
      ({ request, since }) => now - since > half && !QUICK_METHODS.test(request.method),
    );
    if (slow === undefined || now - this.#heardAt <= half) return undefined;
    this.#pingedAt = now;
    return { kind: "ping", about: slow.request };
  }
}
