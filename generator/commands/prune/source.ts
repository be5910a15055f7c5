// The text of a tool.ts without its oldest versions.
import { Node, SyntaxKind, type ElementAccessExpression } from "ts-morph";
import type { Change } from "../../../runtime/core/changes.js";
import type { Version } from "../../project/model.js";
import { unusedName } from "../../support/code.js";
import { changesCode } from "../../support/edit/changes-code.js";
import { findField, versionEntry, withFields, type FieldCode } from "../../support/edit/fields.js";
import { itemsOf, listWith, listWithout, replacing, unchanged } from "../../support/edit/splice.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { withoutUnused } from "../../support/edit/unused.js";
import type { Cut } from "./cut.js";

export function prunedSource(original: ToolSource, { pruned, successor }: Cut): string {
  const reopened = (text: string): ToolSource => new ToolSource(original.file, text);
  let source =
    successor && !successor.leftOut ? reopened(withoutStep(original, successor)) : original;
  for (const { number } of pruned.filter(({ leftOut }) => !leftOut).toReversed()) {
    source = reopened(withReferencesKept(source, number));
    const { object, field } = versionEntry(source, number);
    source = reopened(source.textAfter([replacing(object, listWithout(object, field))]));
  }
  return withoutUnused(original, source.text, "drop");
}

/** The step into the oldest version is gone. Only its aliases stay, since the model sees them. */
function withoutStep(source: ToolSource, version: Version): string {
  const { value } = versionEntry(source, version.number);
  const fields: FieldCode = new Map();
  // Those of shared schemas stand elsewhere.
  const own = version.changes.slice(0, version.changes.length - (version.sharedChanges ?? 0));
  if (!own.every(isAlias)) fields.set("changes", aliasesCode(source, value, own));
  if (version.declaredImpact !== undefined) fields.set("impact", undefined);
  if (version.untagged !== undefined) fields.set("untagged", undefined);
  if (version.splitsInto !== undefined) fields.set("splitsInto", undefined);
  if (version.customAdapter) fields.set("adapter", undefined);
  return source.textAfter([replacing(value, withFields(source, value, fields, { changes: "[]" }))]);
}

function isAlias(change: Change | undefined): boolean {
  return change?.kind === "renamed" && change.alias;
}

function aliasesCode(source: ToolSource, version: Node, changes: Change[]): string | undefined {
  if (!changes.some(isAlias)) return undefined;
  const list = source.listOf(findField(source, version, "changes")?.value, changes.length);
  if (list === undefined) return changesCode(source, changes.filter(isAlias));
  return listWith(
    list,
    itemsOf(list)
      .filter((_, index) => isAlias(changes[index]))
      .map(unchanged),
  );
}

/** Where other code reads `older[1]`, that version becomes a constant of its own. */
function withReferencesKept(source: ToolSource, number: number): string {
  const { object, value } = versionEntry(source, number);
  const readsIt = (access: ElementAccessExpression): boolean => {
    const key = access.getArgumentExpression();
    const isNumber = Node.isNumericLiteral(key) || Node.isStringLiteral(key);
    return (
      isNumber &&
      Number(key.getLiteralValue()) === number &&
      findField(source, access.getExpression(), String(number))?.value === value
    );
  };
  const references = source.source
    .getDescendantsOfKind(SyntaxKind.ElementAccessExpression)
    .filter(readsIt);
  const statement = object.getAncestors().at(-2);
  if (references.length === 0 || statement === undefined) return source.text;

  const name = unusedName(`v${number}`, source.namesInUse());
  const start = statement.getLeadingCommentRanges()[0]?.getPos() ?? statement.getStart();
  return source.textAfter([
    { start, end: start, text: `const ${name} = ${value.getText()};\n\n` },
    ...references.map((reference) => replacing(reference, name)),
  ]);
}
