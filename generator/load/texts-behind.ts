import type { ImportGraph } from "./modules.js";

export type Texts = [file: string, text: string][];

/** Anything else, such as `node:fs`, could give a module something that its text does not show. */
const PURE_PACKAGE =
  /^package:(toolpin|(@sinclair\/)?typebox|zod|valibot|@valibot\/to-json-schema|arktype)(\/|$)/;

/** The globals that can do so with no import. A match in a description only costs a cache miss. */
const IMPURE_GLOBAL =
  /\b(?:process\s*(?:\??\.\w|\[)|= process\b|globalThis\b|(?:fetch|require|import)\(|new Date\b|Date\.now|Math\.random|crypto\.\w)/;

/** A file and all that it imports, as they were run; nothing if it is not a function of those alone. */
export function textsBehind(start: string, graph: ImportGraph): Texts | undefined {
  const texts: Texts = [];
  const files = new Set([start]);
  for (const file of files) {
    if (PURE_PACKAGE.test(file)) continue;
    const node = graph.get(file);
    if (node === undefined || IMPURE_GLOBAL.test(node.text)) return undefined;
    texts.push([file, node.text]);
    for (const imported of node.imports) files.add(imported);
  }
  return texts;
}
