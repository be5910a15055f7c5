// A call that became a task has its result later, in another message.
import type { Catalog } from "../../../../runtime/core/catalog.js";
import { isRecord } from "../../../../runtime/core/json.js";
import { at, type Fields } from "./messages.js";

const MOST_TASKS = 10_000;

type Finish = (later: object) => object;

const UNKNOWN_TASK = {
  isError: true,
  content: [
    {
      type: "text",
      text: "The task has ended, but the proxy no longer knows which version it was called in, so its result cannot be returned. Do not repeat the call.",
    },
  ],
};

export class Tasks {
  readonly #finishers = new Map<unknown, Finish>();

  constructor(private readonly catalog: Catalog) {}

  begin(created: object, finish: Finish): void {
    this.#finishers.set(at(created, "task", "taskId") ?? at(created, "taskId"), finish);
    const [oldest] = this.#finishers.keys();
    if (this.#finishers.size > MOST_TASKS) this.#finishers.delete(oldest);
  }

  /** The answer to `tasks/result` is the tool's result itself. */
  result(taskId: unknown, result: Fields): Fields {
    const finish = this.#finishers.get(taskId);
    if (finish !== undefined) return { ...finish(result) };
    const steps = this.catalog.tools.flatMap(({ versions }) => versions);
    return steps.some(({ next }) => next?.downgrade ?? next?.branches) ? UNKNOWN_TASK : result;
  }

  /** In the tasks extension, a completed task holds its result. */
  status(task: Fields): Fields {
    return isRecord(task.result)
      ? { ...task, result: this.result(task.taskId, task.result) }
      : task;
  }
}
