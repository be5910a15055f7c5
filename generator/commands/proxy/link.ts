import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/client";

/** One run of the upstream's process, or one HTTP session with it. */
export type Link = {
  send(message: JSONRPCMessage): void;
  close(): Promise<void>;
};

/** A reason completes "The upstream server ...", and holds no credential. */
export type LinkEvents = {
  /** `during` is the request on whose stream the message came, where there are streams. */
  message(message: JSONRPCMessage, during?: RequestId): void;
  /** One request will get no answer. `status` is the HTTP status with which it was turned down. */
  failed(id: RequestId, reason: string, status?: number): void;
  /** Nothing more will come. `unread` is a request that the server certainly did not act on. */
  lost(reason: string, unread?: RequestId): void;
  /** Text came that is no message, perhaps in place of an answer. */
  strayText(): void;
};

export type Upstream = {
  kind: "stdio" | "url";
  open(events: LinkEvents): Link;
};
