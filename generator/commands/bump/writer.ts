// New code for one tool.ts: published schemas as a person writes them, and their constants.
import { Node } from "ts-morph";
import { isRecord, sameJson } from "../../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import { checkSchema } from "../../load/schema/check.js";
import { normalise } from "../../load/schema/normalise.js";
import { pascalCase } from "../../project/names.js";
import { printVersions } from "../../sources/typebox/constants.js";
import { partsIn, versionCode } from "../../sources/typebox/print.js";
import { unusedName, valueLiteral } from "../../support/code.js";
import { indentOf, type Splice } from "../../support/edit/splice.js";
import type { ToolSource } from "../../support/edit/tool-source.js";
import { schemaHash } from "../../support/hash.js";
import { fitsLine } from "../../support/layout.js";

const TYPEBOX = "@sinclair/typebox";

/** The place in tool.ts that new code is written for. */
export type Site = {
  version: number;
  verbatim: boolean;
  /** The field or keyword whose value it is. */
  key: string;
  /** A node on a line with the same indentation. */
  near: Node;
};

export class Writer {
  /** What the file calls `Type`. A file without it gets plain JSON. */
  readonly typebox: string | undefined;
  readonly declarations: Splice[] = [];
  private readonly taken: Set<string>;
  private readonly copies = new Map<string, string>();

  constructor(
    readonly source: ToolSource,
    readonly named: Map<string, unknown>,
  ) {
    const namespace = source.source.getImportDeclaration(TYPEBOX)?.getNamespaceImport();
    this.typebox =
      source.importedAs(TYPEBOX, "Type") ?? (namespace && `${namespace.getText()}.Type`);
    this.taken = source.namesInUse();
  }

  value(value: unknown, site: Site): Promise<string> {
    return this.layOut(valueLiteral(value), site);
  }

  async schema({ schema, optional }: Slot, site: Site): Promise<string> {
    const { typebox, taken } = this;
    if (typeof schema === "boolean" || typebox === undefined) return this.value(schema, site);
    const code = partsIn(versionCode({ input: site.verbatim ? schema : asWritten(schema) }));
    const scope = { typebox, taken, constants: new Map() };
    const { constants, versions } = printVersions([], [{ number: site.version, code }], scope);
    for (const constant of constants)
      this.declare(
        constant.name,
        await this.source.layOut(constant.code, "", constant.name.length + 7),
      );
    const text = versions.map((version) => version.code).join("");
    return this.layOut(optional ? this.optional(text) : text, site);
  }

  optional(code: string): string {
    return `${this.typebox}.Optional(${code})`;
  }

  /** A name that the site can use and that holds this very schema, as after a field was deleted. */
  existing(slot: Slot, site: Site): string | undefined {
    const description = isRecord(slot.schema) ? slot.schema.description : undefined;
    for (const [name, value] of this.visibleAt(site)) {
      if (!isRecord(value)) continue;
      // Two fields that are alike by chance must not be tied together.
      const isRelated =
        description === undefined
          ? pascalCase(name).toLowerCase().includes(pascalCase(site.key).toLowerCase())
          : sameJson(value.description, description);
      const held = isRelated ? servedSlot(value, site.verbatim) : undefined;
      if (held === undefined) continue;
      if (slotKey(held) === slotKey(slot)) return name;
      if (slotKey({ ...held, optional: true }) === slotKey(slot)) return this.optional(name);
    }
    return undefined;
  }

  /** The same for a description. */
  existingText(text: unknown, site: Site): string | undefined {
    if (site.key !== "description") return undefined;
    return this.visibleAt(site).find(([, value]) => value === text)?.[0];
  }

  /**
   * The name of a constant that holds what `name` held when it was published. `write` gets the
   * present value's expression, unless that is in another file.
   */
  async publishedCopy(
    name: string,
    content: string,
    site: Site,
    write: (value: Node | undefined, site: Site) => Promise<string>,
  ): Promise<string> {
    const key = `${name} ${site.verbatim} ${content}`;
    const known = this.copies.get(key);
    if (known !== undefined) return known;
    const value = this.source.constants().get(name);
    const code = await write(value, { ...site, near: value ?? this.lastImport() });
    const stem = /V\d+$/.test(name) ? `${name}Published` : `${name}V${site.version}`;
    const copy = unusedName(stem, this.taken);
    this.copies.set(key, copy);
    this.declare(copy, code, value?.getFirstAncestor(Node.isVariableStatement));
    return copy;
  }

  private visibleAt({ near }: Site): [name: string, value: unknown][] {
    const constants = this.source.constants();
    return [...this.named].filter(
      ([name]) => (constants.get(name)?.getEnd() ?? 0) <= near.getStart(),
    );
  }

  private declare(name: string, code: string, after?: Node): void {
    const statement = after ?? this.lastImport();
    const end = statement.getTrailingCommentRanges().at(-1)?.getEnd() ?? statement.getEnd();
    const isFirst = !this.declarations.some(({ start }) => start === end);
    const standsApart = (after === undefined && isFirst) || code.includes("\n");
    const semicolon = statement.getText().endsWith(";") ? ";" : "";
    const isLongText = /^["']/.test(code) && !fitsLine(`const ${name} = ${code};`);
    const value = isLongText ? `\n${this.source.indentUnit()}${code}` : ` ${code}`;
    const text = `${standsApart ? "\n\n" : "\n"}const ${name} =${value}${semicolon}`;
    this.declarations.push({ start: end, end, text });
    this.taken.add(name);
  }

  /** The last of the file's opening imports. A constant above a later import may need the new one. */
  private lastImport(): Node {
    const { source } = this.source;
    const last = source
      .getImportDeclarations()
      .find((one) => !Node.isImportDeclaration(one.getNextSibling()));
    return last ?? source.getFirstChildOrThrow();
  }

  layOut(code: string, { near, key }: Site): Promise<string> {
    return this.source.layOut(code, indentOf(near), key.length);
  }
}

/** A schema in its place: a field's also says whether the field may be left out. */
export type Slot = { schema: Schema; optional: boolean };

export function slotOf(schema: Schema): Slot {
  return { schema, optional: false };
}

export function fieldSlots({ properties = {}, required = [] }: SchemaObject): Map<string, Slot> {
  return new Map(
    Object.entries(properties).map(([key, schema]) => [
      key,
      { schema, optional: !required.includes(key) },
    ]),
  );
}

export function slotKey({ schema, optional }: Slot): string {
  return `${schemaHash(schema)}${optional ? "?" : ""}`;
}

/** What a value from the user's file would be served as, if it is a TypeBox schema. */
function servedSlot(value: unknown, verbatim: boolean): Slot | undefined {
  if (!isRecord(value) || !(Symbol.for("TypeBox.Kind") in value)) return undefined;
  if (checkSchema(value).length > 0) return undefined;
  const plain: SchemaObject = JSON.parse(JSON.stringify(value));
  return {
    schema: verbatim ? plain : normalise(plain),
    optional: Symbol.for("TypeBox.Optional") in value,
  };
}

/** Undoes `normalise`, provided that normalising the result gives the served schema again. */
function asWritten(served: SchemaObject): SchemaObject {
  const written = denormalise(served);
  const isSame =
    checkSchema(written).length === 0 && schemaHash(normalise(written)) === schemaHash(served);
  return isSame ? written : served;
}

function denormalise(schema: SchemaObject): SchemaObject {
  const node = mapSubschemas(schema, (child) =>
    typeof child === "boolean" ? child : denormalise(child),
  );
  if (node.properties !== undefined && node.additionalProperties === false)
    return withoutKeywords(node, "additionalProperties");
  const { type, enum: values = [] } = node;
  if (values.length < 2 || !values.every((value) => typeof value === type)) return node;
  const anyOf = values.map((value) => ({ type, const: value }));
  return { ...withoutKeywords(node, "type", "enum"), anyOf };
}
