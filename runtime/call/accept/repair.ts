// The repairs of `lenient`. Each reads a value that does not fit as the one thing it can mean.
import { keepsDigits } from "../../core/json-text/numbers.js";
import { parseWithin } from "../../core/json-text/read.js";
import { isJsonObject, setOwn, type Json, type JsonObject } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import type { Path } from "../../core/path.js";
import { nameOf, showPath } from "../../core/text.js";
import { Matcher, possibleTypes, typeOf, type Shape } from "../../schema/view/index.js";
import type { CallWarning } from "../result.js";

const MOST_WARNINGS = 10;

const QUOTED_JSON = /^(?:true$|false$|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$|\s*[[{])/;

/** A repaired copy of `value`, which may still not fit. */
export function repair(shape: Shape, value: Json, limits: Limits, warnings: CallWarning[]): Json {
  const repairer = new Repairer(new Matcher(shape.root), limits, warnings);
  const repaired = repairer.repair(shape, value);
  const unlisted = repairer.count - MOST_WARNINGS;
  if (unlisted > 0) {
    warnings.push({ code: "repaired", message: `More values were repaired: ${unlisted}.` });
  }
  return repaired;
}

class Repairer {
  count = 0;
  readonly #path: Path[number][] = [];
  readonly #types = new Map<Shape, string[]>();

  constructor(
    private readonly matcher: Matcher,
    private readonly limits: Limits,
    private readonly warnings: CallWarning[],
  ) {}

  repair(shape: Shape, sent: Json): Json {
    const value = typeof sent === "string" ? this.#unquote(shape, sent) : sent;
    if (typeof value !== "object" || value === null) return value;
    const chosen = shape.choose(value, this.matcher);
    if (isJsonObject(value)) return this.#repairFields(chosen, value);
    return value.map((item, index) => {
      this.#path.push(index);
      const repaired = this.repair(chosen.item(index), item);
      this.#path.pop();
      return repaired;
    });
  }

  #repairFields(shape: Shape, value: JsonObject): JsonObject {
    const repaired: JsonObject = {};
    for (const [name, field] of Object.entries(value)) {
      this.#path.push(name);
      const isOptional = shape.names.has(name) && !shape.required.has(name);
      if (field === null && isOptional && !this.#fits(shape.field(name), null)) {
        this.#warn("was null and was read as absent. Leave it out instead.");
      } else {
        setOwn(repaired, name, this.repair(shape.field(name), field));
      }
      this.#path.pop();
    }
    return repaired;
  }

  #unquote(shape: Shape, text: string): Json {
    if (!QUOTED_JSON.test(text) || this.#fits(shape, text)) return text;
    const value = this.#parse(text);
    if (value === undefined || (typeof value === "number" && !keepsDigits(text))) return text;
    if (!this.#typesOf(shape).includes(typeOf(value))) return text;
    this.#warn("was sent as a string and was read as JSON. Send it without the quotes.");
    return value;
  }

  #parse(text: string): Json | undefined {
    const { maxBytes, maxDepth } = this.limits;
    try {
      return parseWithin(text, { maxBytes, maxDepth: maxDepth - this.#path.length });
    } catch {
      return undefined;
    }
  }

  #fits(shape: Shape, value: Json): boolean {
    if (!this.#typesOf(shape).includes(typeOf(value))) return false;
    return shape.parts.every((part) => this.matcher.faults(part, value).length === 0);
  }

  #typesOf(shape: Shape): string[] {
    const types = this.#types.get(shape) ?? possibleTypes(shape.parts, shape.root);
    this.#types.set(shape, types);
    return types;
  }

  #warn(what: string): void {
    this.count += 1;
    if (this.count > MOST_WARNINGS) return;
    const message = `${nameOf(this.#path)} ${what}`;
    this.warnings.push({ code: "repaired", path: showPath(this.#path), message });
  }
}
