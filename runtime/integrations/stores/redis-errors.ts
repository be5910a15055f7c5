// What a failure of Redis means, and how to say it without credentials.
import { ErrorReply } from "redis";
import { ToolpinError } from "../../core/toolpin-error.js";
import { wrongFormat } from "../../store/records.js";
import type { Address } from "./redis-address.js";
import { FORMAT_ERROR } from "./redis-scripts.js";

/** A failure that toolpin noticed itself, or knows the remedy for. */
export class RedisFault extends Error {
  constructor(
    reason: string,
    readonly remedy: string,
  ) {
    super(reason);
  }
}

/** The server did not answer within the time limit. */
export class NoAnswer extends Error {}

/** The primary has a write that its replicas have not confirmed. The connection is sound. */
export class NotReplicated extends RedisFault {}

export function notPrimary(reason: string): RedisFault {
  return new RedisFault(
    reason,
    "Check that the URL leads to the primary, or wait for a failover to end.",
  );
}

// Redis 6 puts the code in the middle of the message when a script meets it.
const WRONG_SERVER =
  /\b(READONLY|LOADING|MASTERDOWN|CLUSTERDOWN|MOVED|NOREPLICAS|UNBLOCKED|NOAUTH)\b/;

/** Whether to look for the primary again. Other refusals, such as OOM, would only be repeated. */
export function needsNewConnection(error: unknown): boolean {
  if (error instanceof ErrorReply) return WRONG_SERVER.test(error.message);
  return !(error instanceof NotReplicated || error instanceof ToolpinError);
}

/** Whether this server, or this user, does not have the command at all. */
export function isUnavailableCommand(error: unknown): boolean {
  return (
    error instanceof ErrorReply && /^(NOPERM|NOPROTO|ERR|unknown|unsupported)/i.test(error.message)
  );
}

/** Of several servers' failures, a refusal says more than a server that is down. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof AggregateError))
    return error instanceof Error ? error.message : String(error);
  const errors: unknown[] = error.errors;
  return reasonOf(errors.find((each) => each instanceof ErrorReply) ?? errors[0]);
}

const REMEDIES: [RegExp, string][] = [
  [/certificate required/, "toolpin sends no client certificate."],
  [
    /cert/,
    "Check the host name. To trust a private authority, set NODE_EXTRA_CA_CERTS to its certificate file.",
  ],
  [/^(NOAUTH|WRONGPASS|ERR AUTH)/, "Check the URL's user and password."],
  [
    /^NOPERM|The user executing the script|ACL failure/,
    "Grant the user the commands and keys that docs/redis.md lists.",
  ],
  [/^(MOVED|ASK) /, "This is a Redis Cluster: add ?cluster=true to the URL."],
  [/cluster support disabled/, "This is no Redis Cluster: take cluster=true out of the URL."],
  [
    /^ERR unknown command .(HMGET|EVALSHA)/i,
    "If this is a sentinel, add ?sentinel=<name> to the URL.",
  ],
  [/\b(READONLY|MASTERDOWN)\b/, notPrimary("").remedy],
  [/^(LOADING|CLUSTERDOWN|TRYAGAIN)/, "Try again when Redis is ready."],
];

export function remedyFor(reason: string): string {
  const [, remedy] = REMEDIES.find(([pattern]) => pattern.test(reason)) ?? [];
  return remedy ?? "Check the URL (rediss:// for TLS) and that Redis is running.";
}

/** The client's own error is left out as a cause, since it may hold the URL or an AUTH command. */
export function explain(error: unknown, { place, secrets }: Address): ToolpinError {
  if (error instanceof ToolpinError) return error;
  const said = reasonOf(error).trim();
  if (said.startsWith(FORMAT_ERROR)) return wrongFormat(place, said.split(" ")[1]);
  // Redis quotes an unknown command's arguments cut short, where a long password would not be found.
  const unquoted = said.replace(/, with args beginning with[^]*|\.$/, "");
  const reason = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), unquoted);
  const remedy = error instanceof RedisFault ? error.remedy : remedyFor(said);
  return new ToolpinError(
    "store_unavailable",
    `Cannot use the store at ${place}: ${reason}. ${remedy}`,
  );
}
