import { sum } from "../../core/lists.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { asObject, listedBy } from "../../schema/keywords.js";
import { refTarget } from "../../schema/refs.js";
import { visitFields } from "../../schema/view/index.js";
import type { RenderedTool } from "../tool-list.js";
import type { Report, Unsupported } from "../unsupported.js";
import type { StrictRules } from "./rules.js";

const lengthOf = (texts: unknown[]): number => sum(texts.map((text) => String(text).length));

export function reportToolLimits(root: SchemaObject, rules: StrictRules, report: Report): void {
  const { label, perTool: limits } = rules;
  if (limits === undefined) return;
  const names: string[] = [];
  const literals: unknown[] = [];
  let enumValues = 0;
  visitFields(root, (node, path) => {
    names.push(...Object.keys(node.properties ?? {}));
    literals.push(...(listedBy(node) ?? []));
    const members = node.enum ?? [];
    enumValues += members.length;
    if (members.length > 250 && lengthOf(members) > limits.longEnum) {
      report(
        path,
        `${label} takes ${limits.longEnum} characters in an enum of over 250 values, and this has ${lengthOf(members)}.`,
        "Use a plain string, or turn strict off.",
      );
    }
  });
  const characters = lengthOf([...names, ...literals, ...Object.keys(root.$defs ?? {})]);
  const levels = fold(root, (node, below) => (node.properties ? 1 : 0) + Math.max(0, ...below));
  for (const [count, limit, what] of [
    [names.length, limits.properties, "properties"],
    [levels, limits.levels, "levels of nested objects"],
    [enumValues, limits.enumValues, "enum values"],
    [characters, limits.characters, "characters of names and literals"],
  ] as const) {
    if (count <= limit) continue;
    const message = `${label} takes ${limit} ${what}, and this tool has ${count}.`;
    report([], message, "Simplify or split the tool, or turn strict off.");
  }
}

export function requestFaults(tools: RenderedTool[], rules: StrictRules): Unsupported[] {
  const { label, perRequest: limits } = rules;
  if (limits === undefined) return [];
  const over = (
    limit: number,
    what: string,
    countIn: (root: SchemaObject) => number,
  ): Unsupported[] => {
    const counts = tools.map(({ shown, input }) => ({ tool: shown.tool, count: countIn(input) }));
    const total = sum(counts.map(({ count }) => count));
    if (total <= limit) return [];
    const most = counts
      .filter(({ count }) => count > 1)
      .toSorted((a, b) => b.count - a.count)
      .slice(0, 5)
      .map(({ tool, count }) => `${count} in ${tool}`);
    const where = most.length > 0 ? ` (${most.join(", ")})` : "";
    return [
      {
        path: "",
        message: `It has ${total} ${what}${where}, and ${label} takes ${limit} in one request.`,
        remedy: "Give each agent fewer tools, in agents.ts or with pins, or turn strict off.",
      },
    ];
  };
  return [
    ...over(limits.tools, "tools", () => 1),
    ...over(limits.optional, "optional fields", (root) => fold(root, addOptional)),
    ...over(limits.unions, "unions", (root) => fold(root, addUnions)),
  ];
}

function addOptional({ properties = {}, required = [] }: SchemaObject, below: number[]): number {
  return Object.keys(properties).filter((name) => !required.includes(name)).length + sum(below);
}

function addUnions({ anyOf, type }: SchemaObject, below: number[]): number {
  return (anyOf !== undefined || Array.isArray(type) ? 1 : 0) + sum(below);
}

/** Measures a strict schema from its leaves up. A definition counts at each use; recursion, as 0. */
function fold(
  root: SchemaObject,
  measure: (node: SchemaObject, below: number[]) => number,
): number {
  const measured = new Map<string, number>();
  function visit(schema: Schema): number {
    const node = asObject(schema);
    const { $ref, properties = {}, anyOf = [], items } = node;
    if ($ref === undefined) {
      return measure(
        node,
        [...Object.values(properties), ...anyOf, ...(items ? [items] : [])].map(visit),
      );
    }
    if (!measured.has($ref)) measured.set($ref, 0).set($ref, visit(refTarget($ref, root)));
    return measured.get($ref) ?? 0;
  }
  return visit(root);
}
