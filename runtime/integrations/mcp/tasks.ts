// A call that became a task gets its result from a later request, which must see its version too.
import { isRecord } from "../../core/json.js";
import type { Fields, Id, Message, TaskStore } from "./sdk.js";

export type Finish = (later: object) => object;

const DEFAULT_POLL_MS = 5000;
const ENDED = new Set(["completed", "failed", "cancelled"]);

/** One toolbox's tasks, whichever connection began them. */
export class Tasks {
  readonly #byId = new Map<unknown, { finish: Finish; expiresAt: number }>();
  #sweepAt = 64;

  add(created: Fields, finish: Finish): void {
    const { taskId, ttl, ttlMs = ttl } = isRecord(created.task) ? created.task : created;
    // v1's store starts a task's lifetime again when it ends.
    const expiresAt = typeof ttlMs === "number" && ttlMs > 0 ? Date.now() + 2 * ttlMs : Infinity;
    this.#byId.set(taskId, { finish, expiresAt });
    if (this.#byId.size < this.#sweepAt) return;
    for (const [id, task] of this.#byId) if (task.expiresAt < Date.now()) this.#byId.delete(id);
    this.#sweepAt = 2 * this.#byId.size + 64;
  }

  finishOf(taskId: unknown): Finish | undefined {
    return this.#byId.get(taskId)?.finish;
  }
}

/** Finishes the results that one connection asks for. */
export class TaskResults {
  readonly #asked = new Map<unknown, Message>();

  constructor(private readonly finishOf: (taskId: unknown) => Finish | undefined) {}

  note(message: Message): void {
    const { method, id } = message;
    if (method === "tasks/result" || method === "tasks/get") this.#asked.set(id, message);
  }

  finish(message: Message): Message {
    const id: Id | undefined = message.method === undefined ? message.id : undefined;
    const asked = this.#asked.get(id);
    this.#asked.delete(id);
    const { result } = message;
    const finish = asked && this.finishOf(asked.params?.taskId);
    if (finish === undefined || result === undefined) return message;
    if (asked?.method === "tasks/result") return { ...message, result: { ...finish(result) } };
    if (!isRecord(result.result)) return message;
    return { ...message, result: { ...result, result: finish(result.result) } };
  }
}

/** For a v1 caller that did not ask for a task, as `registerToolTask` does. */
export async function resultOfTask(
  store: TaskStore,
  taskId: string,
  signal: AbortSignal,
): Promise<Fields> {
  for (;;) {
    const { status, pollInterval = DEFAULT_POLL_MS } = await store.getTask(taskId);
    if (ENDED.has(status)) return store.getTaskResult(taskId);
    await new Promise((resolve) => setTimeout(resolve, pollInterval));
    signal.throwIfAborted();
  }
}
