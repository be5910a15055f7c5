import { setOwn, type Json, type JsonObject } from "./json.js";
import { exceedsBytes, MOST_BYTES_PER_UNIT, type Limits } from "./limits.js";
import { nameOf } from "./text.js";

const FAULTS = {
  size: "is too large",
  depth: "is nested too deeply",
  cycle: "contains itself",
  number: "is a number too large to be held exactly",
  type: "is not a JSON value",
  repeat: "is given twice, with different values",
};

/** Why a value or a text cannot be taken as JSON, and where. */
export class NotJson extends Error {
  constructor(
    readonly reason: keyof typeof FAULTS,
    readonly path: (string | number)[] = [],
    /** In the text, if text was read. */
    readonly offset?: number,
  ) {
    super();
  }

  /** A getter, since `path` grows while the error travels up a value. */
  override get message(): string {
    return `${nameOf(this.path)} ${FAULTS[this.reason]}.`;
  }
}

/** Made by `{}`, `JSON.parse` or `Object.create(null)`, in this realm or another. */
export function isPlainObject(value: object): value is Record<string, unknown> {
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return true;
  return Object.getPrototypeOf(prototype) === null;
}

/**
 * A copy of a value that may be anything, without its `undefined` fields. Throws `NotJson`, or
 * whatever a getter throws.
 */
export function copyWithin(
  value: unknown,
  limits: Limits,
  isSuspect?: (number: number) => boolean,
): Json {
  const copier = new Copier(limits, isSuspect);
  const copy = copier.copy(value);
  const mayExceed = copier.size * MOST_BYTES_PER_UNIT > limits.maxBytes;
  if (mayExceed && exceedsBytes(JSON.stringify(copy), limits.maxBytes)) throw new NotJson("size");
  return copy;
}

class Copier {
  /** At most the length of the JSON text so far. It stops a huge value early. */
  size = 0;
  private readonly ancestors: object[] = [];

  constructor(
    private readonly limits: Limits,
    private readonly isSuspect: ((number: number) => boolean) | undefined,
  ) {}

  copy(value: unknown): Json {
    this.size += typeof value === "string" ? value.length + 2 : 1;
    if (this.size > this.limits.maxBytes) throw new NotJson("size");
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
    if (typeof value === "number" && !Number.isNaN(value)) {
      // Infinity is what parsing makes of a literal that is too large.
      if (!Number.isFinite(value) || this.isSuspect?.(value)) throw new NotJson("number");
      return value;
    }
    if (typeof value !== "object") throw new NotJson("type");
    if (this.ancestors.includes(value)) throw new NotJson("cycle");
    if (this.ancestors.push(value) > this.limits.maxDepth) throw new NotJson("depth");
    const copy = Array.isArray(value) ? this.copyItems(value) : this.copyFields(value);
    this.ancestors.pop();
    return copy;
  }

  private copyItems(items: unknown[]): Json[] {
    const copy: Json[] = [];
    for (let index = 0; index < items.length; index += 1) {
      copy.push(this.copyAt(index, items[index]));
    }
    return copy;
  }

  private copyFields(fields: object): JsonObject {
    if (!isPlainObject(fields)) throw new NotJson("type");
    const copy: JsonObject = {};
    for (const name of Object.keys(fields)) {
      const field = fields[name];
      if (field === undefined) continue;
      this.size += name.length + 3;
      setOwn(copy, name, this.copyAt(name, field));
    }
    return copy;
  }

  private copyAt(key: string | number, value: unknown): Json {
    try {
      return this.copy(value);
    } catch (thrown) {
      if (thrown instanceof NotJson) thrown.path.unshift(key);
      throw thrown;
    }
  }
}

/** A copy of a value that is known to be JSON. */
export function cloneJson(value: JsonObject): JsonObject;
export function cloneJson(value: Json): Json;
export function cloneJson(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => cloneJson(item));
  const copy: JsonObject = {};
  for (const name of Object.keys(value)) setOwn(copy, name, cloneJson(value[name] ?? null));
  return copy;
}
