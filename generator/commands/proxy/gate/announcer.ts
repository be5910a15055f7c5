// Tells a client that its list has changed, in the way that its protocol revision has for that.
import type { Id } from "../../../../runtime/integrations/mcp/index.js";
import type { Front } from "./front.js";
import {
  at,
  LIST_CHANGED,
  SUBSCRIPTION,
  type Message,
  type Request,
  type SendOptions,
} from "./messages.js";

export class Announcer {
  /** The client's open `subscriptions/listen` requests that ask for list changes. */
  readonly #subscriptions = new Set<Id>();
  /** The list that the client last got, or was told of. */
  #shown: string | undefined;

  constructor(private readonly toClient: (message: Message, options?: SendOptions) => void) {}

  subscribe({ id, params }: Request): void {
    if (at(params, "notifications", "toolsListChanged") === true) this.#subscriptions.add(id);
  }

  unsubscribe(id: Id): void {
    this.#subscriptions.delete(id);
  }

  remember(tools: unknown[]): void {
    this.#shown = JSON.stringify(tools);
  }

  /** A needless refresh costs prompt caches, so an unchanged list is not announced. */
  async announceIfChanged(front: Front | undefined, isUnsolicited: boolean): Promise<void> {
    const now = JSON.stringify(await front?.list().catch(() => undefined));
    if (now === this.#shown) return;
    this.#shown = now;
    if (isUnsolicited) return this.toClient({ jsonrpc: "2.0", method: LIST_CHANGED });
    for (const id of this.#subscriptions) {
      const params = { _meta: { [SUBSCRIPTION]: id } };
      this.toClient({ jsonrpc: "2.0", method: LIST_CHANGED, params }, { relatedRequestId: id });
    }
  }
}
