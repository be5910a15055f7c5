// Reads an adapter file's exports and todos. Prettier's parser is already loaded; ts-morph is slow.
import { isRecord } from "../../runtime/json.js";
import { messageOf, type Problem } from "../problem.js";
import type { Todo } from "./step-adapter.js";

type Node = Record<string, unknown>;

export type Inspection = { exports: string[]; todos: Todo[]; problems: Problem[] };

export async function inspectAdapter(file: string, text: string): Promise<Inspection> {
  let nodes: Node[];
  try {
    nodes = [...descend(await parse(text))];
  } catch (error) {
    return { exports: [], todos: [], problems: [syntaxProblem(file, error)] };
  }
  const exports = nodes.flatMap(exportedNames);
  const problems: Problem[] = [];
  const star = nodes.find(
    (node) => node.type === "ExportAllDeclaration" && node.exportKind !== "type",
  );
  if (star !== undefined || !exports.includes("upgrade")) {
    problems.push({
      code: "adapter-export-missing",
      file,
      line: star ? lineOf(star) : 1,
      message: star
        ? "gen cannot see through `export *`."
        : "The adapter does not export `upgrade`.",
      remedy: "Export `upgrade`, and any `downgrade`, by name; or delete the file for a new stub.",
    });
  }
  return { exports, todos: findTodos(nodes), problems };
}

async function parse(text: string): Promise<unknown> {
  const { parsers } = await import("prettier/plugins/babel");
  // Only the name of the file is read from the options: it rules out JSX.
  return Reflect.apply(parsers["babel-ts"].parse, undefined, [text, { filepath: "adapter.ts" }]);
}

function* descend(value: unknown): Generator<Node> {
  if (Array.isArray(value)) for (const item of value) yield* descend(item);
  if (!isRecord(value) || typeof value.type !== "string") return;
  yield value;
  for (const [key, child] of Object.entries(value)) if (key !== "tokens") yield* descend(child);
}

function at(node: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), node);
}

function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function lineOf(node: unknown): number {
  return Number(at(node, "loc", "start", "line") ?? 1);
}

function exportedNames(node: Node): string[] {
  if (node.type !== "ExportNamedDeclaration" || node.exportKind === "type") return [];
  const bound = list(at(node, "declaration", "declarations")).flatMap((one) => [
    ...descend(at(one, "id")),
  ]);
  const specifiers = list(node.specifiers).map((one) => at(one, "exported"));
  const names = [at(node, "declaration", "id"), ...bound, ...specifiers].map((id) =>
    at(id, "name"),
  );
  return names.filter((name) => typeof name === "string");
}

/** Calls of `todo` under whichever name it was imported, each at the line where tsc reports it. */
function findTodos(nodes: Node[]): Todo[] {
  const localNames = (wanted: (node: Node) => boolean): unknown[] =>
    nodes.filter(wanted).map((node) => at(node, "local", "name"));
  const names = localNames((node) => at(node, "imported", "name") === "todo");
  const namespaces = localNames((node) => node.type === "ImportNamespaceSpecifier");
  const isTodo = (callee: unknown): boolean =>
    names.includes(at(callee, "name")) ||
    (at(callee, "property", "name") === "todo" &&
      namespaces.includes(at(callee, "object", "name")));
  return nodes
    .filter((node) => node.type === "CallExpression" && isTodo(node.callee))
    .map((call) => {
      const text = [...descend(call.arguments)]
        .map((node) => at(node, "value", "cooked") ?? node.value)
        .find((value) => typeof value === "string");
      return { message: text ?? "This decision is still open.", line: lineOf(list(call.arguments)[0] ?? call) };
    })
    .toSorted((a, b) => a.line - b.line);
}

function syntaxProblem(file: string, error: unknown): Problem {
  const cause = messageOf(error).replace(/\.? ?\(\d+:\d+\)[^]*/, "");
  return {
    code: "adapter-unreadable",
    file,
    line: lineOf(error),
    message: `The adapter is not valid TypeScript: ${cause}.`,
    remedy: "Fix the syntax, or delete the file for a new stub.",
    unreadable: true,
  };
}
