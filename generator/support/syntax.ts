// A quick look at TypeScript that gen does not edit. Prettier's parser loads far faster than ts-morph.
import { isRecord } from "../../runtime/core/json.js";

export type Node = Record<string, unknown>;

/** Every node of a file, parents first. Throws if the file does not parse. */
export async function nodesOf(text: string): Promise<Node[]> {
  const { parsers } = await import("prettier/plugins/babel");
  // Only the name of the file is read from the options: it rules out JSX.
  const options = { filepath: "source.ts" };
  return descend(await Reflect.apply(parsers["babel-ts"].parse, undefined, [text, options]));
}

/** The nodes in `value`, parents first. */
export function descend(value: unknown, found: Node[] = []): Node[] {
  if (Array.isArray(value)) for (const item of value) descend(item, found);
  if (!isRecord(value) || typeof value.type !== "string") return found;
  found.push(value);
  for (const key of Object.keys(value)) if (key !== "tokens") descend(value[key], found);
  return found;
}

export function at(node: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), node);
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function lineOf(node: unknown): number {
  return Number(at(node, "loc", "start", "line") ?? 1);
}
