// What a provider takes in a list of tools, and the parts that several lists share.
import type { SchemaObject } from "../core/schema-types.js";
import type { StrictRules } from "./strict/rules.js";
import type { ObjectSchema, RenderedTool } from "./tool-list.js";
import type { Report } from "./unsupported.js";

export type Listing<Entry = unknown> = {
  label: string;
  name: { pattern: RegExp; rule: string };
  minTools?: number;
  maxTools?: number;
  maxDescription?: number;
  /** Otherwise examples are shown in the description. */
  hasExamplesField?: boolean;
  strict?: StrictRules;
  /** The input as it is served without strict mode. */
  loose(input: SchemaObject, report: Report): SchemaObject;
  /** Faults of the served input, in either mode. */
  check?(input: SchemaObject, report: Report): void;
  /** The request's `tools`. The order of keys is part of a renderer's bytes. */
  list(tools: RenderedTool[], strict: boolean): Entry[];
  /** Mends the spellings that the readers of the list would refuse. */
  respell?(this: void, tool: RenderedTool): RenderedTool;
  /** By renderer number: what it did otherwise than the next one. Released entries never change. */
  earlier?: Record<number, Partial<Omit<Listing<Entry>, "list" | "earlier">>>;
};

/** An anonymous type, so that a user's exported list of tools need not name this file. */
export type Named = ReturnType<typeof named>;

export function wordName(length: number): Listing["name"] {
  return {
    pattern: new RegExp(`^[\\w-]{1,${length}}$`),
    rule: `up to ${length} letters, digits, "_" and "-"`,
  };
}

/** A copy that shares nothing with the contract, with the root type that every provider needs. */
export function asObjectSchema(schema: SchemaObject): ObjectSchema {
  return JSON.parse(JSON.stringify({ ...schema, type: "object" }));
}

/** Bedrock refuses an empty description. */
export function named({ shown, description }: RenderedTool): {
  name: string;
  description?: string;
} {
  return { name: shown.name, ...(description && { description }) };
}
