// Whether a result can be sent as JSON with nothing lost, and within the limits. It is hot.
import { isPlainObject } from "./json-copy.js";
import { DEFAULT_LIMITS, exceedsBytes, MOST_BYTES_PER_UNIT, type Limits } from "./limits.js";
import { showPath } from "./text.js";

/** A result that is past a limit. Its message is safe to show to a model. */
export class ResultTooLarge extends Error {}

/** A part of a result that JSON cannot hold, or would turn into `{}`. */
export class Unsendable extends TypeError {
  readonly path: (string | number)[] = [];

  constructor(private readonly fault: string) {
    super(`The result ${fault}. Return plain data.`);
  }

  /** Records that the part at fault is inside the field or item `key`. */
  within(key: string | number): void {
    this.path.unshift(key);
    this.message = `The result's ${showPath(this.path)} ${this.fault}. Return plain data.`;
  }
}

/**
 * Throws `Unsendable` or `ResultTooLarge`, or whatever a getter or a `toJSON` throws. Returns whether
 * the result is plain JSON already, unlike one that holds a `Date` or an `undefined` field.
 */
export function requireSendable(result: unknown, limits: Limits = DEFAULT_LIMITS): boolean {
  const { maxResultBytes = DEFAULT_LIMITS.maxResultBytes } = limits;
  // Even if it is escaped, a character takes at most six bytes.
  const isShortText = typeof result === "string" && result.length * 6 + 2 <= maxResultBytes;
  return isShortText || walkResult(result, maxResultBytes, limits);
}

function walkResult(result: unknown, maxResultBytes: number, limits: Limits): boolean {
  if (typeof result === "function" || typeof result === "symbol") {
    throw new Unsendable(`is a ${typeof result}`);
  }
  const { maxResultDepth = DEFAULT_LIMITS.maxResultDepth } = limits;
  const walk = new ResultWalk(maxResultBytes, maxResultDepth);
  walk.visit(result, "", 1);
  if (walk.size > maxResultBytes) throw walk.tooLong();
  const mayExceed = walk.size * MOST_BYTES_PER_UNIT > maxResultBytes;
  if (mayExceed && exceedsBytes(JSON.stringify(result) ?? "", maxResultBytes)) throw walk.tooLong();
  return walk.isPlain;
}

class ResultWalk {
  /** At most the length of the JSON text so far. It stops a huge result early. */
  size = 0;
  isPlain = true;
  /** Kept only past the depth of any ordinary result, to tell a cycle from deep nesting. */
  #ancestors: Set<object> | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly maxDepth: number,
  ) {}

  tooLong(): ResultTooLarge {
    return new ResultTooLarge(`it is larger than ${this.maxBytes} bytes (limits.maxResultBytes).`);
  }

  visit(given: unknown, key: string | number, level: number): void {
    // A Buffer's `toJSON` would first make an array of all its bytes.
    if (given instanceof Uint8Array && given.length * 2 > this.maxBytes) throw this.tooLong();
    const value = hasToJson(given) ? given.toJSON(String(key)) : given;
    if (value !== given) this.isPlain = false;
    this.size += typeof value === "string" ? value.length + 2 : 1;
    if (this.size > this.maxBytes) throw this.tooLong();
    if (typeof value === "string" || typeof value === "boolean" || value === null) return;
    if (typeof value === "bigint") throw new Unsendable("is a BigInt, which JSON cannot hold");
    if (typeof value === "object") this.visitMembers(value, level);
    else if (!Number.isFinite(value)) this.isPlain = false;
  }

  private visitMembers(holder: object, level: number): void {
    if (level > this.maxDepth) {
      const limit = `${this.maxDepth} levels deep (limits.maxResultDepth)`;
      throw new ResultTooLarge(`it is nested more than ${limit}.`);
    }
    const ancestors = level > 16 ? (this.#ancestors ??= new Set()) : undefined;
    if (ancestors?.has(holder)) throw new Unsendable("contains itself");
    ancestors?.add(holder);
    if (Array.isArray(holder)) {
      for (let index = 0; index < holder.length; index += 1) {
        this.visitMember(holder[index], index, level);
      }
    } else {
      const fields = isPlainObject(holder) ? holder : this.fieldsOfInstance(holder);
      for (const name in fields) {
        const field = fields[name];
        if (field !== undefined) this.size += name.length;
        if (typeof field === "string") this.size += field.length + 2;
        else this.visitMember(field, name, level);
      }
    }
    ancestors?.delete(holder);
  }

  private visitMember(member: unknown, key: string | number, level: number): void {
    try {
      this.visit(member, key, level + 1);
    } catch (thrown) {
      if (thrown instanceof Unsendable) thrown.within(key);
      throw thrown;
    }
  }

  /** JSON carries an instance's own fields, so one that keeps its contents elsewhere is refused. */
  private fieldsOfInstance(instance: object): Record<string, unknown> {
    this.isPlain = false;
    const kind = Object.prototype.toString.call(instance).slice(8, -1);
    if (WRAPS_A_SCALAR.has(kind)) return {};
    const fields = { ...instance };
    const isEmpty = Object.values(fields).every(isLeftOut);
    const hidesContents =
      HIDES_CONTENTS.has(kind) ||
      instance instanceof Error ||
      (isEmpty && (kind !== "Object" || hasMethods(instance)));
    if (!hidesContents) return fields;
    const name = instance.constructor?.name || kind;
    throw new Unsendable(`is an instance of ${name}, whose contents JSON would leave out`);
  }
}

const WRAPS_A_SCALAR = new Set(["String", "Number", "Boolean"]);

/** Also where they have fields of their own, as an Error with a `code` has. */
const HIDES_CONTENTS = new Set(["Map", "Set", "WeakMap", "WeakSet", "Error", "RegExp", "Promise"]);

function hasToJson(value: unknown): value is { toJSON(key: string): unknown } {
  if (typeof value === "bigint") return "toJSON" in BigInt.prototype;
  if (typeof value !== "object" || value === null) return false;
  return "toJSON" in value && typeof value.toJSON === "function";
}

function isLeftOut(field: unknown): boolean {
  return field === undefined || typeof field === "function";
}

/** With no fields, a class's getters and methods can only be reading private state. */
function hasMethods(instance: object): boolean {
  const prototype: object = Object.getPrototypeOf(instance);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return false;
  return Reflect.ownKeys(prototype).some((key) => key !== "constructor") || hasMethods(prototype);
}
