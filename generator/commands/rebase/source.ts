// The text of a tool.ts with their versions, and then ours with their edits.
import { Node, SyntaxKind } from "ts-morph";
import { unusedName } from "../../support/code.js";
import { findField, withFields, type FieldCode } from "../../support/edit/fields.js";
import { replacing, type Splice } from "../../support/edit/splice.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import type { Clash } from "./clash.js";
import {
  codeKey,
  CodeMerger,
  mergeCode,
  sourcesOf,
  unlessConflict,
  type Three,
} from "./merge-code.js";
import { moved } from "./numbering.js";

/** The keys of a version that say what it is, as opposed to how it differs from the one before. */
const CONTRACT_KEYS = ["description", "input", "output", "verbatim", "showExamples"];

/** `undefined` if the two sides' code cannot be merged. */
export function mergeToolSource(clash: Clash, texts: Three<string>): string | undefined {
  const { file } = clash.ours;
  if (clash.ours.short !== clash.theirs.short) return undefined;
  const sources = sourcesOf(file, { ...texts, ours: withOwnNames(sourcesOf(file, texts)) });
  if (clash.ours.short) return mergeCode(file, { ...texts, ours: sources.ours.text });

  const { base, ours, theirs } = sources;
  const entry = (source: ToolSource, number: number): ReturnType<typeof findField> =>
    source.text === "" ? undefined : findField(source, source.versions(), String(number));
  const start = (entry(base, clash.base?.versions.at(-1)?.number ?? 0) ?? entry(ours, clash.fork))
    ?.value;
  const newest = entry(theirs, clash.other.at(-1)?.number ?? 0)?.value;

  const showsExamples = [...clash.mine, ...clash.other].some(({ contract }) => contract.examples);
  const keys = showsExamples ? [...CONTRACT_KEYS, "examples"] : CONTRACT_KEYS;

  const ourEdits: Splice[] = [];
  for (const { number } of clash.mine) {
    const found = entry(ours, number);
    if (found === undefined) continue;
    const { field, value } = found;
    const code = newest && withEdits(sources, keys, start, value, newest);
    if (code === undefined || !Node.isPropertyAssignment(field)) return undefined;
    ourEdits.push(
      replacing(field.getNameNode(), `${moved(clash, number)}`),
      replacing(value, code),
    );
  }

  // Where we edited a constant, bump gave the older versions a copy of it. Theirs need that copy too.
  const kept = entry(ours, clash.fork)?.value;
  const swapped = { base, ours: theirs, theirs: ours };
  const theirEdits = clash.other.flatMap(({ number }) => {
    const value = entry(theirs, number)?.value;
    const code =
      value && kept && withEdits(swapped, keys, entry(base, clash.fork)?.value, value, kept);
    return value && code ? [replacing(value, code)] : [];
  });
  return mergeCode(file, {
    base: base.text,
    ours: ours.textAfter(ourEdits),
    theirs: theirs.textAfter(theirEdits),
  });
}

/** One version's code, with the edits that lead from `start` to `end`. */
function withEdits(
  sources: Three<ToolSource>,
  keys: string[],
  start: Node | undefined,
  version: Node,
  end: Node,
): string | undefined {
  const fields: FieldCode = new Map();
  const home = start?.getSourceFile() === sources.ours.source ? sources.ours : sources.base;
  const merger = new CodeMerger({ ...sources, base: home });
  for (const key of keys) {
    const b = findField(home, start, key)?.value;
    const o = findField(sources.ours, version, key)?.value;
    const t = findField(sources.theirs, end, key)?.value;
    if (codeKey(t) === codeKey(b) || codeKey(t) === codeKey(o)) continue;
    const code = o && t ? unlessConflict(() => merger.node(b, o, t)) : t?.getText();
    if (code === undefined && codeKey(o) !== codeKey(b)) return undefined;
    fields.set(key, code);
  }
  return withFields(sources.ours, version, fields);
}

/** Our text, where both sides added a constant of one name, such as `inputV3`, with other values. */
function withOwnNames({ base, ours, theirs }: Three<ToolSource>): string {
  const taken = new Set([...ours.namesInUse(), ...theirs.namesInUse()]);
  const [old, other] = [base.constants(), theirs.constants()];
  for (const [name, value] of ours.constants()) {
    if (old.has(name) || !other.has(name) || codeKey(value) === codeKey(other.get(name))) continue;
    let next = name;
    while (taken.has(next) && /\d$/.test(next)) next = next.replace(/\d+$/, (n) => `${+n + 1}`);
    next = unusedName(next, taken);
    taken.add(next);
    const declaration = value.getParentIfKind(SyntaxKind.VariableDeclaration);
    declaration?.rename(next, { usePrefixAndSuffixText: true });
  }
  return ours.text;
}
