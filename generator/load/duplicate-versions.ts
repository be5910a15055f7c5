import type { Problem } from "../support/problem.js";
import { at, lineOf, list, nodesOf } from "../support/syntax.js";

const NUMBERED_KEY = /(?<=[{,/\n]\s*["']?)\d+(?=["']?\s*:)/g;

/** JavaScript keeps the last of two equal keys, and esbuild objects only if they are not numbers. */
export async function findDuplicateVersions(file: string, text: string): Promise<Problem[]> {
  const keys = text.match(NUMBERED_KEY) ?? [];
  if (new Set(keys).size === keys.length) return [];
  const objects = (await nodesOf(text)).filter(({ type }) => type === "ObjectExpression");
  return objects.flatMap(({ properties }) => {
    const numbers = list(properties).map((field) => Number(at(field, "key", "value")));
    return numbers.flatMap((number, index): Problem[] => {
      // indexOf never finds NaN, which stands for any other key.
      const first = numbers.indexOf(number);
      if (first === -1 || first === index) return [];
      const [earlier, line] = [first, index].map((one) => lineOf(list(properties)[one]));
      const message = `${number} is also declared on line ${earlier}, and only the last would count.`;
      return [
        { code: "duplicate-version", file, line, message, remedy: "Renumber or remove one." },
      ];
    });
  });
}
