// Turns the user's expression for an edited schema back into one for the published schema, by
// changing only the parts that differ. The result is a guess until it has been run and compared.
import { Node, type CallExpression, type ObjectLiteralExpression } from "ts-morph";
import { canonicalJson, isRecord, own } from "../../../runtime/core/json.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { isSchema } from "../../../runtime/schema/walk.js";
import { accessor } from "../../support/code.js";
import { fieldItem, withFields, type FieldCode } from "../../support/edit/fields.js";
import {
  itemsOf,
  listWith,
  replacing,
  textWith,
  unchanged,
  type Item,
  type Splice,
} from "../../support/edit/splice.js";
import { fieldKey, fieldValue } from "../../support/edit/tool-source.js";
import { schemaHash } from "../../support/hash.js";
import { fieldSlots, slotKey, slotOf, type Site, type Slot, type Writer } from "./writer.js";

/** The keywords that each builder derives from its first argument. Its options follow that. */
const BUILDERS = new Map([
  ["Object", ["properties", "required"]],
  ["Array", ["items"]],
  ["Union", ["anyOf", "enum"]],
  ...["String", "Number", "Integer", "Boolean", "Null", "Unsafe"].map(
    (name): [string, string[]] => [name, []],
  ),
]);

type Slots = Map<string, Slot>;

/** Each method takes `node`, which evaluates to `now`, and returns code that evaluates to `was`. */
export class Restorer {
  constructor(private readonly writer: Writer) {}

  async value(node: Node | undefined, was: unknown, site: Site): Promise<string> {
    const { writer } = this;
    const existing = writer.existingText(was, site);
    if (existing !== undefined) return existing;
    if (!Node.isIdentifier(node) || !writer.named.has(node.getText()))
      return writer.value(was, site);
    return writer.publishedCopy(node.getText(), canonicalJson(was), site, (_, at) =>
      writer.value(was, at),
    );
  }

  async schema(
    node: Node | undefined,
    now: Slot | undefined,
    was: Slot,
    site: Site,
  ): Promise<string> {
    const { writer } = this;
    if (node === undefined || now === undefined)
      return writer.existing(was, site) ?? writer.schema(was, site);
    if (slotKey(now) === slotKey(was)) return node.getText();
    if (was.optional && !now.optional)
      return writer.optional(await this.schema(node, now, slotOf(was.schema), site));
    const [inner] =
      Node.isCallExpression(node) && this.builderOf(node) === "Optional" ? node.getArguments() : [];
    if (inner !== undefined) {
      const code = await this.schema(inner, slotOf(now.schema), slotOf(was.schema), {
        ...site,
        near: inner,
      });
      return was.optional ? textWith(node, replacing(inner, code)) : code;
    }
    const existing = writer.existing(was, site);
    if (existing !== undefined) return existing;
    if (Node.isIdentifier(node)) {
      return writer.publishedCopy(node.getText(), slotKey(was), site, (value, at) =>
        this.schema(value, now, was, at),
      );
    }
    const patched =
      typeof now.schema === "object" && typeof was.schema === "object" && !now.optional
        ? await this.patch(node, now.schema, was.schema, site)
        : undefined;
    return patched ?? writer.schema(was, site);
  }

  private builderOf(call: CallExpression): string | undefined {
    const callee = call.getExpression();
    const isBuilder =
      Node.isPropertyAccessExpression(callee) &&
      callee.getExpression().getText() === this.writer.typebox;
    return isBuilder ? callee.getName() : undefined;
  }

  private async patch(
    node: Node,
    now: SchemaObject,
    was: SchemaObject,
    site: Site,
  ): Promise<string | undefined> {
    if (Node.isObjectLiteralExpression(node)) return this.keywords(node, now, was, [], site);
    if (!Node.isCallExpression(node) || canonicalJson(now.type) !== canonicalJson(was.type)) return;
    const builder = this.builderOf(node) ?? "";
    const derived = BUILDERS.get(builder);
    if (derived === undefined) return;
    const args = node.getArguments();
    const [first, options] = derived.length > 0 ? args : [undefined, ...args];
    const splices: Splice[] = [];
    if (first !== undefined) {
      const code = await this.firstArgument(builder, first, now, was, { ...site, near: first });
      if (code === undefined) return;
      splices.push(replacing(first, code));
    }
    const code = await this.keywords(options, now, was, derived, {
      ...site,
      near: options ?? node,
    });
    const start = first?.getEnd() ?? node.getEnd() - 1;
    if (options === undefined) {
      if (code !== "{}") splices.push({ start, end: start, text: first ? `, ${code}` : code });
    } else if (code !== "{}" || builder === "Unsafe") splices.push(replacing(options, code));
    else if (first !== undefined) splices.push({ start, end: options.getEnd(), text: "" });
    else return `${node.getExpression().getText()}()`;
    return textWith(node, ...splices);
  }

  private async firstArgument(
    builder: string,
    node: Node,
    now: SchemaObject,
    was: SchemaObject,
    site: Site,
  ): Promise<string | undefined> {
    if (builder === "Object")
      return was.properties && this.properties(node, fieldSlots(now), fieldSlots(was), site);
    if (builder === "Union") return this.members(node, membersOf(now), membersOf(was), site);
    if (!isSchema(now.items) || !isSchema(was.items)) return;
    return this.schema(node, slotOf(now.items), slotOf(was.items), site);
  }

  /** A builder's options, or a schema in plain JSON. */
  private async keywords(
    node: Node | undefined,
    now: Record<string, unknown>,
    was: Record<string, unknown>,
    derived: string[],
    site: Site,
  ): Promise<string> {
    const fields: FieldCode = new Map();
    for (const key of new Set([...Object.keys(was), ...Object.keys(now)])) {
      const [present, published] = [own(now, key), own(was, key)];
      if (
        derived.includes(key) ||
        schemaHash({ [key]: present }) === schemaHash({ [key]: published })
      )
        continue;
      const value = Node.isObjectLiteralExpression(node) ? fieldValue(node, key) : undefined;
      const at = { ...site, key, near: value ?? site.near };
      // An object is closed unless it says otherwise.
      const isImplied =
        key === "additionalProperties" &&
        published === false &&
        "properties" in was &&
        !site.verbatim;
      let code: string | undefined;
      if (value !== undefined && key === "properties" && published !== undefined) {
        // Here `required` is a keyword like any other.
        code = await this.properties(value, plainSlots(present), plainSlots(published), at);
      } else if (key === "items" && isSchema(present) && isSchema(published)) {
        code = await this.schema(value, slotOf(present), slotOf(published), at);
      }
      fields.set(
        key,
        published === undefined || isImplied
          ? undefined
          : (code ?? (await this.value(value, published, at))),
      );
    }
    if (node !== undefined) return withFields(this.writer.source, node, fields);
    const set = [...fields].flatMap(([key, code]) =>
      code === undefined ? [] : fieldItem(key, code).text,
    );
    return set.length === 0 ? "{}" : `{ ${set.join(", ")} }`;
  }

  private async properties(
    node: Node,
    now: Slots,
    was: Slots,
    site: Site,
  ): Promise<string | undefined> {
    if (slotsKey(now) === slotsKey(was)) return node.getText();
    if (
      Node.isIdentifier(node) &&
      Node.isObjectLiteralExpression(this.writer.source.resolve(node))
    ) {
      return this.writer.publishedCopy(node.getText(), slotsKey(was), site, async (value, at) => {
        const object = this.writer.source.resolve(value) ?? node;
        return (await this.properties(object, now, was, at)) ?? node.getText();
      });
    }
    if (!Node.isObjectLiteralExpression(node)) return undefined;

    const written = itemsOf(node);
    const items: Item[] = [];
    let left = [...was];
    while (left[0] !== undefined) {
      const [key, slot] = left[0];
      const spread = this.spreadOf(node, key);
      const run = new Map(left.slice(0, spread?.keys.length));
      if (
        spread &&
        slotsKey(run) === slotsKey(new Map([...now].filter(([name]) => spread.keys.includes(name))))
      ) {
        items.push(unchanged(spread.field));
        left = left.slice(run.size);
        continue;
      }
      const field = written.findLast((one) => fieldKey(one) === key);
      const present = now.get(key);
      const at = { ...site, key, near: field ?? written.at(-1) ?? node };
      const isInherited = spread && !field && present && slotKey(present) === slotKey(slot);
      const code = isInherited
        ? spread.name + accessor(key)
        : await this.schema(fieldValue(node, key), present, slot, at);
      items.push(fieldItem(key, code, field));
      left = left.slice(1);
    }
    return listWith(node, items);
  }

  /** The `...constant` that brings a property. */
  private spreadOf(
    object: ObjectLiteralExpression,
    key: string,
  ): { field: Node; name: string; keys: string[] } | undefined {
    return object
      .getProperties()
      .flatMap((field) => {
        const name = Node.isSpreadAssignment(field) ? field.getExpression().getText() : "";
        const [head = "", ...path] = name.split(".");
        const value = path.reduce(
          (at, step) => (isRecord(at) ? at[step] : undefined),
          this.writer.named.get(head),
        );
        return isRecord(value) ? [{ field, name, keys: Object.keys(value) }] : [];
      })
      .findLast(({ keys }) => keys.includes(key));
  }

  private async members(
    node: Node,
    now: Slot[],
    was: Slot[],
    site: Site,
  ): Promise<string | undefined> {
    const [nowKeys, wasKeys] = [now.map(slotKey), was.map(slotKey)];
    if (nowKeys.join() === wasKeys.join()) return node.getText();
    if (!Node.isArrayLiteralExpression(node) || was.length < 2) return undefined;
    const written = itemsOf(node);
    if (written.length !== now.length) return undefined;
    const items: Item[] = [];
    for (const [position, slot] of was.entries()) {
      const same = nowKeys.indexOf(slotKey(slot));
      const wasEdited = !wasKeys.includes(nowKeys[position] ?? "");
      const index = same === -1 && wasEdited ? position : same;
      const from = written[index];
      const near = from ?? written.at(-1) ?? node;
      items.push({ from, text: await this.schema(from, now[index], slot, { ...site, near }) });
    }
    return listWith(node, items);
  }
}

/** A union of literals is served as an `enum`. */
function membersOf({ anyOf, enum: values = [], type }: SchemaObject): Slot[] {
  return (anyOf ?? values.map((value) => ({ type, const: value }))).map(slotOf);
}

function plainSlots(properties: unknown): Slots {
  const entries = Object.entries(isRecord(properties) ? properties : {});
  return new Map(
    entries.flatMap(([key, schema]) => (isSchema(schema) ? [[key, slotOf(schema)] as const] : [])),
  );
}

function slotsKey(slots: Slots): string {
  return JSON.stringify([...slots].map(([key, slot]) => [key, slotKey(slot)]));
}
