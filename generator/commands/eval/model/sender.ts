// Sends requests a few at a time, waits and tries again, and stops the run when none can pass.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { MINUTE, SECOND } from "../../../../runtime/core/time.js";
import { hashText } from "../../../support/hash.js";
import { inputError } from "../../../support/problem.js";
import { Failure, failureOf, MalformedCall, type FailureKind } from "./failure.js";
import { Secrets } from "./secrets.js";
import {
  MALFORMED_CALL,
  type Answer,
  type Completion,
  type ModelRequest,
  type Provider,
} from "./types.js";

export type Pace = {
  concurrency: number;
  /** For one attempt. */
  timeoutMs: number;
  /** The wait before the second attempt, if the provider names none. It doubles with each. */
  backoffMs: number;
  /** Told when every request is held back. */
  onWait?: (ms: number, reason: string) => void;
};

const ATTEMPTS: Record<FailureKind, number> = {
  key: 1,
  credit: 1,
  address: 1,
  request: 1,
  unreachable: 3,
  unavailable: 3,
  "server-error": 3,
  "rate-limit": 8,
};
const LONGEST_WAIT = 5 * MINUTE;
/** How many failures, with no answer between them, show that the fault is not in the requests. */
const HOPELESS = 10;
/** One case that is too slow, in the forms of both arms, is no outage. */
const CONVERSATIONS_IN_OUTAGE = 3;
const RESUME = "Run the command again later. Cached answers are not asked for again.";

function malformedAnswer(content: string): Completion {
  const message = { role: "assistant", content };
  const choices = [{ index: 0, message, finish_reason: MALFORMED_CALL }];
  return { response: { object: "chat.completion", choices } };
}

export class Sender {
  private readonly limit: LimitFunction;
  private readonly secrets: Secrets;
  private readonly stopped = new AbortController();
  private heldUntil = 0;
  private hasAnswered = false;
  private hasCachedAnswers = false;
  private outagesInARow = 0;
  /** Since the last answer. One bad case fails in every trial, so its trials count once. */
  private readonly failedConversations = new Set<string>();

  constructor(
    private readonly provider: Provider,
    private readonly pace: Pace,
  ) {
    this.limit = pLimit(pace.concurrency);
    this.secrets = new Secrets(provider.secrets);
    setMaxListeners(0, this.stopped.signal);
  }

  /** What a repeated run has left to ask may be only the requests that failed before. */
  noteCachedAnswer(): void {
    this.hasCachedAnswers = true;
  }

  /** `keep` gets the answer before another request starts. Once one send rejects, all do. */
  send(request: ModelRequest, keep?: (completion: Completion) => void): Promise<Answer> {
    return this.limit(async (): Promise<Answer> => {
      try {
        const outcome = await this.attemptUntilSettled(request);
        if (outcome instanceof Failure) {
          this.stopIfHopeless(outcome, request);
          return { ok: false, error: outcome.message };
        }
        this.hasAnswered = true;
        this.outagesInARow = 0;
        this.failedConversations.clear();
        keep?.(outcome);
        return { ok: true, ...outcome, cached: false };
      } catch (error) {
        this.stopped.abort(error);
        throw this.stopped.signal.reason;
      }
    });
  }

  private async attemptUntilSettled(request: ModelRequest): Promise<Completion | Failure> {
    const { signal } = this.stopped;
    const failures = new Map<FailureKind, number>();
    for (;;) {
      while (performance.now() < this.heldUntil)
        await sleep(this.heldUntil - performance.now(), undefined, { signal });
      signal.throwIfAborted();
      const outcome = await this.attempt(request);
      if (!(outcome instanceof Failure)) return outcome;
      signal.throwIfAborted();

      const { kind, message, waitMs } = outcome;
      const count = (failures.get(kind) ?? 0) + 1;
      failures.set(kind, count);
      // A server that has answered may be restarting. One that never has is at another address.
      if (ATTEMPTS[kind] === 1 || (kind === "unreachable" && !this.hasAnswered)) return outcome;
      if (waitMs !== undefined && waitMs > LONGEST_WAIT) {
        const minutes = Math.ceil(waitMs / MINUTE);
        this.stop(`The provider asks for a wait of ${minutes} minutes. ${message}`, RESUME);
      }
      const backoff = Math.min(this.pace.backoffMs * 2 ** (count - 1), MINUTE);
      const wait = waitMs || backoff * (1 + Math.random() / 4);
      const holdsAll = kind === "rate-limit" || waitMs !== undefined;
      if (holdsAll) this.holdAll(wait, message);
      if (count === ATTEMPTS[kind]) return outcome;
      if (!holdsAll) await sleep(wait, undefined, { signal });
    }
  }

  private holdAll(ms: number, reason: string): void {
    const now = performance.now();
    if (now >= this.heldUntil) this.pace.onWait?.(ms, reason);
    this.heldUntil = Math.max(this.heldUntil, now + ms);
  }

  private async attempt(request: ModelRequest): Promise<Completion | Failure> {
    const { timeoutMs } = this.pace;
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, timeoutMs);
    this.stopped.signal.addEventListener("abort", abort);
    // A module's model may ignore the signal.
    const aborted = new Promise<never>((_resolve, reject) => {
      const late = `No answer within ${timeoutMs / SECOND} s`;
      attempt.signal.addEventListener("abort", () => reject(new Failure("unavailable", late)));
    });
    try {
      const sent = this.provider.send(request, attempt.signal);
      return this.secrets.hideInAnswer(await Promise.race([aborted, sent]), request);
    } catch (error) {
      const failure = failureOf(error);
      const message = this.secrets.hideInError(failure.message);
      // Another attempt would give the model a second chance, and hide its mistake.
      if (failure instanceof MalformedCall) return malformedAnswer(message);
      return new Failure(failure.kind, message, failure.waitMs);
    } finally {
      clearTimeout(timer);
      this.stopped.signal.removeEventListener("abort", abort);
    }
  }

  private stopIfHopeless({ kind, message }: Failure, request: ModelRequest): void {
    const { remedies } = this.provider;
    if (kind === "key") this.stop(`Access was refused. ${message}`, remedies.key);
    if (kind === "credit") this.stop(`The account has no credit left. ${message}`, RESUME);
    if (kind === "address") this.stop(`The model cannot be asked. ${message}`, remedies.address);
    if (kind === "unreachable") {
      const remedy = this.hasAnswered ? RESUME : remedies.address;
      this.stop(`The server cannot be reached: ${message}`, remedy);
    }
    const { size } = this.failedConversations.add(hashText(JSON.stringify(request.messages)));
    if (kind === "unavailable" || kind === "rate-limit") this.outagesInARow++;
    if (this.outagesInARow >= HOPELESS && size >= CONVERSATIONS_IN_OUTAGE) {
      this.stop(
        `${this.outagesInARow} requests in a row got no answer. ${message}`,
        `${RESUME} For a slow or busy model, lower --concurrency or --max-tokens.`,
      );
    }
    if (size >= HOPELESS && !this.hasAnswered && !this.hasCachedAnswers) {
      this.stop(
        `The first ${HOPELESS} conversations all failed. ${message}`,
        "Check that the model can call tools, and that it takes these schemas and settings.",
      );
    }
  }

  private stop(message: string, remedy: string): never {
    const file = this.provider.label;
    throw inputError({ code: "model-failed", file, message: message.replace(/\.?$/, "."), remedy });
  }
}
