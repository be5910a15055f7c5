// A call that became a task gets its result from a later request, which must see its version too.
import { isRecord } from "../../core/json.js";
import type { Fields } from "./json-rpc.js";
import type { TaskStore } from "./sdk.js";

/** `isOlder` says that the result must be downgraded for its caller. */
export type Finish = { (later: object): object; isOlder: boolean };

const DEFAULT_POLL_MS = 5000;
const ENDED = new Set(["completed", "failed", "cancelled"]);
const RELATED_TASK = "io.modelcontextprotocol/related-task";

/**
 * Ends the id under which an older caller knows its task. So a process that did not begin the task
 * can tell that it must not return the result as it is.
 */
const OLDER = ".toolpin-older";

const BEGUN_ELSEWHERE = {
  isError: true,
  content: [
    {
      type: "text",
      text: "The task has ended, but another process began it for an older version of the tool, so its result cannot be returned. Do not repeat the call.",
    },
  ],
};

/** The tasks that calls have become. */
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

type Message = { id?: unknown; method?: string; params?: Fields | undefined; result?: Fields };

/** Follows one connection's messages, and finishes the results that it asks for. */
export class TaskResults {
  readonly #asked = new Map<unknown, Message>();

  constructor(private readonly finishOf: (taskId: unknown) => Finish | undefined) {}

  fromClient<Sent extends Message>(message: Sent): Sent {
    const { id, method, params } = message;
    if (method === "notifications/cancelled") this.#asked.delete(params?.requestId);
    if (id === undefined || params === undefined || !method?.startsWith("tasks/")) return message;
    this.#asked.set(id, message);
    return { ...message, params: withTaskIds(params, unmarked) };
  }

  toClient<Sent extends Message>(message: Sent): Sent {
    const { id, method, params, result } = message;
    const asked = method === undefined ? this.#asked.get(id) : undefined;
    if (asked !== undefined) this.#asked.delete(id);
    const askedId = asked?.params?.taskId;
    const asKnown = (taskId: string): string => {
      if (typeof askedId === "string" && unmarked(askedId) === taskId) return askedId;
      return this.finishOf(taskId)?.isOlder ? taskId + OLDER : taskId;
    };
    if (params !== undefined) {
      const finished =
        method === "notifications/tasks" ? this.#status(params.taskId, params) : params;
      return { ...message, params: withTaskIds(finished, asKnown) };
    }
    if (result === undefined) return message;
    let finished = result;
    if (asked?.method === "tasks/result") finished = this.#finish(askedId, result);
    if (asked?.method === "tasks/get") finished = this.#status(askedId, result);
    const renamed = withTaskIds(finished, asKnown);
    return renamed === result ? message : { ...message, result: renamed };
  }

  /** In the tasks extension, a completed task holds its result. */
  #status(taskId: unknown, task: Fields): Fields {
    return isRecord(task.result) ? { ...task, result: this.#finish(taskId, task.result) } : task;
  }

  #finish(taskId: unknown, result: Fields): Fields {
    const finish = this.finishOf(unmarked(String(taskId)));
    if (finish !== undefined) return { ...finish(result) };
    return String(taskId).endsWith(OLDER) ? BEGUN_ELSEWHERE : result;
  }
}

function unmarked(taskId: string): string {
  return taskId.endsWith(OLDER) ? taskId.slice(0, -OLDER.length) : taskId;
}

/** A message's params or result, with its tasks' ids renamed. The same object if it names no task. */
function withTaskIds(fields: Fields, rename: (taskId: string) => string): Fields {
  const { taskId, task, tasks, _meta } = fields;
  const inner = (value: unknown): unknown => (isRecord(value) ? withTaskIds(value, rename) : value);
  let renamed = fields;
  if (typeof taskId === "string") renamed = { ...renamed, taskId: rename(taskId) };
  if (isRecord(task)) renamed = { ...renamed, task: inner(task) };
  if (Array.isArray(tasks)) renamed = { ...renamed, tasks: tasks.map(inner) };
  if (isRecord(_meta) && RELATED_TASK in _meta)
    renamed = { ...renamed, _meta: { ..._meta, [RELATED_TASK]: inner(_meta[RELATED_TASK]) } };
  return renamed;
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
