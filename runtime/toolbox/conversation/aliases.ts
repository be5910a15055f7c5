// Names and version numbers in a recording that stand for others in the catalog.
import { Failed, readArguments } from "../../call/index.js";
import type { Scheme } from "../../core/catalog.js";
import { isJsonObject, own } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { suffixName } from "../resolve/names.js";
import type { PinMoves } from "./destinations.js";

type Sent = { name: string; arguments: unknown; schema_version: unknown };

export class Aliases {
  readonly #prefixes: readonly string[];

  /** Throws `invalid_options`. */
  constructor(
    private readonly scheme: Scheme,
    stripPrefix: string | readonly string[] = [],
    private readonly moves?: PinMoves,
  ) {
    const prefixes = [stripPrefix].flat();
    if (prefixes.some((prefix) => typeof prefix !== "string" || prefix === "")) {
      const message = 'stripPrefix must be text such as "mcp__desk__", or a list of such texts.';
      throw new ToolpinError("invalid_options", message);
    }
    this.#prefixes = prefixes.toSorted((a, b) => b.length - a.length);
  }

  /** What a client put before the tool's name, if anything. */
  prefixOf(name: string): string {
    return this.#prefixes.find((prefix) => name.startsWith(prefix)) ?? "";
  }

  unprefixed(name: string): string {
    return name.slice(this.prefixOf(name).length);
  }

  /** Whether the tool's pin is a version that this deploy lacks. */
  has(tool: string): boolean {
    return own(this.moves?.readAs, tool) !== undefined;
  }

  versionOf<Version>(tool: string, version: Version): Version | number {
    const alias = own(this.moves?.readAs, tool);
    return alias !== undefined && version === own(this.moves?.from, tool) ? alias : version;
  }

  /** The name of `tool` as the catalog has it. */
  nameOf(tool: string, recorded: string): string {
    const name = this.unprefixed(recorded);
    const pin = own(this.moves?.from, tool);
    const isPin = this.scheme === "suffix" && pin !== undefined && name === suffixName(tool, pin);
    return isPin ? suffixName(tool, this.versionOf(tool, pin)) : name;
  }

  /** A call to `tool` as the catalog would have it. */
  callOf(tool: string, { name, arguments: sent, schema_version }: Sent): Sent {
    const args = this.scheme === "tagged" && this.has(tool) ? readArguments(sent) : null;
    const tag = args instanceof Failed || !isJsonObject(args) ? undefined : args.schema_version;
    return {
      name: this.nameOf(tool, name),
      arguments:
        tag === undefined
          ? sent
          : Object.assign({}, args, { schema_version: this.versionOf(tool, tag) }),
      schema_version: this.versionOf(tool, schema_version),
    };
  }
}
