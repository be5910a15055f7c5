import { readJson } from "../../support/files.js";
import { collecting, stopOn, type Problem } from "../../support/problem.js";
import { scanToolList, type ListedTool } from "../import/tool-list.js";

/**
 * Two tool lists, for comparing only: a schema that both hold unchanged reads as `{}`. So one that
 * toolpin cannot use does not keep the other tools from being compared.
 */
export function readListPair(
  root: string,
  older: string,
  newer: string,
): [ListedTool[], ListedTool[]] {
  const problems: Problem[] = [];
  // Nothing is stored or served from these lists, so a rounded number cannot reach a handler.
  const documents = [older, newer].flatMap(
    (file) => collecting(problems, () => ({ file, value: readJson(root, file, () => true) })) ?? [],
  );
  const [first, second] = documents.map(({ file, value }) => schemasIn(value, file));
  const isUnchanged = (schema: string): boolean =>
    Boolean(first?.has(schema) && second?.has(schema));
  const [before = [], after = []] = documents.map(({ file, value }) => {
    const list = scanToolList(value, file, isUnchanged);
    problems.push(...list.problems);
    return list.tools;
  });
  stopOn(problems);
  return [before, after];
}

function schemasIn(list: unknown, file: string): Set<string> {
  const schemas = new Set<string>();
  scanToolList(list, file, (schema) => {
    schemas.add(schema);
    return true;
  });
  return schemas;
}
