// Reads an adapter file's exports and todos.
import { messageOf, type Problem } from "../support/problem.js";
import { at, descend, lineOf, list, nodesOf, type Node } from "../support/syntax.js";
import type { Todo } from "./step-adapter.js";

type Inspection = { exports: string[]; todos: Todo[]; problems: Problem[] };

export async function inspectAdapter(file: string, text: string): Promise<Inspection> {
  let nodes: Node[];
  try {
    nodes = await nodesOf(text);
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

function exportedNames(node: Node): string[] {
  if (node.type !== "ExportNamedDeclaration" || node.exportKind === "type") return [];
  const bound = list(at(node, "declaration", "declarations")).flatMap((one) =>
    descend(at(one, "id")),
  );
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
      const text = descend(call.arguments)
        .map((node) => at(node, "value", "cooked") ?? node.value)
        .find((value) => typeof value === "string");
      return {
        message: text ?? "This decision is still open.",
        line: lineOf(list(call.arguments)[0] ?? call),
      };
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
