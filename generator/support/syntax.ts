// A quick look at TypeScript that gen does not edit. Prettier's parser loads far faster than ts-morph.
import { isRecord } from "../../runtime/core/json.js";

export type Node = Record<string, unknown>;

/** Every node of a file, parents first. Throws if the file does not parse. */
export async function nodesOf(text: string): Promise<Node[]> {
  const { parsers } = await import("prettier/plugins/babel");
  // Only the name of the file is read from the options: it rules out JSX.
  const options = { filepath: "source.ts" };
  return [...descend(await Reflect.apply(parsers["babel-ts"].parse, undefined, [text, options]))];
}

export function* descend(value: unknown): Generator<Node> {
  if (Array.isArray(value)) for (const item of value) yield* descend(item);
  if (!isRecord(value) || typeof value.type !== "string") return;
  yield value;
  for (const [key, child] of Object.entries(value)) if (key !== "tokens") yield* descend(child);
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
