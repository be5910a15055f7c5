// The text of a tool.ts with its published versions restored and its next version added. Nothing
// is written until that text has been run and compared with what it must say.
import { Node } from "ts-morph";
import type { Contract } from "../../../runtime/core/catalog.js";
import { own } from "../../../runtime/core/json.js";
import { editedProblem } from "../../load/contract-edits.js";
import { loadProject, type LoadedProject } from "../../load/project.js";
import { recordedStep } from "../../project/declarations.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { findTool, findVersion } from "../../project/steps.js";
import { valueLiteral } from "../../support/code.js";
import { changesCode } from "../../support/edit/changes-code.js";
import { findField, versionEntry, withFields, type FieldCode } from "../../support/edit/fields.js";
import {
  itemsOf,
  listWith,
  replacing,
  textWith,
  unchanged,
  type Item,
  type Splice,
} from "../../support/edit/splice.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { withoutUnused } from "../../support/edit/unused.js";
import type { Files } from "../../support/files.js";
import { contractHash, schemaHash } from "../../support/hash.js";
import { stopOn, type Problem } from "../../support/problem.js";
import { sortExamples, type Selection } from "./examples.js";
import type { MovedDeclarations } from "./intent.js";
import type { Values } from "./load.js";
import { Restorer } from "./restore.js";
import { slotOf, Writer, type Site } from "./writer.js";

/** Ways to restore a schema, from the smallest edit to the one that always works. */
const METHODS = ["patch", "rewrite", "verbatim"] as const;
type Method = (typeof METHODS)[number];

export type Mint = { old: Version; next: Version };
/** A version whose text changes, with its `changes` as they are written. */
export type Edited = { version: Version; moving: MovedDeclarations };
export type ToolBump = {
  tool: Tool;
  source: ToolSource;
  values: Values;
  edited: Edited[];
  mint?: Mint;
};

/** `methods` is by version number; one that is not listed is patched. */
async function rewriteTool(bump: ToolBump, methods: Map<number, Method>): Promise<string> {
  const { source, values, mint } = bump;
  const writer = new Writer(source, values.named);
  const splices: Splice[] = [];
  let minted: string | undefined;
  for (const { version, moving } of bump.edited) {
    const next = mint?.old.number === version.number ? mint.next : undefined;
    const isOldest = version.number === bump.tool.versions[0]?.number;
    const text = new VersionText(writer, version, moving, values, isOldest);
    const restored = await text.restored(methods.get(version.number) ?? "patch", next);
    splices.push(replacing(text.node, restored));
    if (next !== undefined) minted = await text.minted(next);
  }
  const edited = new ToolSource(
    source.file,
    source.textAfter([...splices, ...writer.declarations]),
  );
  if (mint === undefined) return withoutUnused(source, edited.text, "keep");

  const versions = edited.versions();
  const items = [...itemsOf(versions).map(unchanged), { text: `${mint.next.number}: ${minted}` }];
  return withoutUnused(
    source,
    edited.textAfter([replacing(versions, listWith(versions, items))]),
    "keep",
  );
}

/** Code made from the expression that declares one version. */
class VersionText {
  readonly node: Node;

  constructor(
    private readonly writer: Writer,
    private readonly version: Version,
    private readonly moving: MovedDeclarations,
    private readonly values: Values,
    private readonly isOldest: boolean,
  ) {
    this.node = versionEntry(writer.source, version.number).value;
  }

  async restored(method: Method, next: Version | undefined): Promise<string> {
    const { version, moving } = this;
    const fields = await this.contractFields(version.pendingEdit ?? version.contract, method);
    const kept = [...version.changes.keys()].filter((index) => !moving.changes.includes(index));
    await this.select(fields, "changes", { kept, added: [] }, this.lostAliases());
    await this.select(fields, "examples", sortExamples(version, next).old);
    this.dropLabels(fields, "next");
    const hasStep = !this.isOldest;
    // An impact that was overwritten for the edit goes back to what was published.
    const impact = hasStep ? recordedStep(version.published)?.impact : undefined;
    if (impact !== undefined && (moving.impact === "next" || version.declaredImpact === undefined))
      fields.set("impact", valueLiteral(impact));
    return this.with(fields);
  }

  async minted(next: Version): Promise<string> {
    const { version, moving } = this;
    const fields: FieldCode = new Map();
    await this.select(fields, "changes", { kept: moving.changes, added: [] });
    await this.select(fields, "examples", sortExamples(version, next).next);
    this.dropLabels(fields, "old");
    return this.with(fields);
  }

  private dropLabels(fields: FieldCode, owner: "old" | "next"): void {
    const { moving } = this;
    const { declaredImpact, untagged, customAdapter } = this.version;
    if (declaredImpact !== undefined && moving.impact === owner) fields.set("impact", undefined);
    if (untagged !== undefined && moving.untagged === owner) fields.set("untagged", undefined);
    if (customAdapter && moving.adapter === owner) fields.set("adapter", undefined);
  }

  private with(fields: FieldCode): string {
    return withFields(this.writer.source, this.node, fields, { changes: "[]", examples: "[]" });
  }

  private async contractFields(now: Contract, method: Method): Promise<FieldCode> {
    const { writer, version } = this;
    const restorer = new Restorer(writer);
    const was = version.contract;
    const fields: FieldCode = new Map();
    if (now.description !== was.description) {
      const [node, site] = this.place("description");
      fields.set(
        "description",
        was.description === undefined
          ? undefined
          : await restorer.value(node, was.description, site),
      );
    }
    if ((now.examples === undefined) !== (was.examples === undefined))
      fields.set("showExamples", was.examples && "true");
    for (const side of ["input", "output"] as const) {
      const [present, published] = [now[side], was[side]];
      const [node, site] = this.place(side);
      const isSame = schemaHash(present ?? false) === schemaHash(published ?? false);
      if (published === undefined) {
        if (!isSame) fields.set(side, undefined);
      } else if (method === "verbatim") {
        fields.set(side, await writer.schema(slotOf(published), { ...site, verbatim: true }));
      } else if (!isSame) {
        const from = method === "patch" ? node : undefined;
        fields.set(
          side,
          await restorer.schema(from, present && slotOf(present), slotOf(published), site),
        );
      }
    }
    if (method === "verbatim") fields.set("verbatim", "true");
    return fields;
  }

  /** A field's value, if this file writes it out, and where its replacement goes. */
  private place(key: string): [node: Node | undefined, site: Site] {
    const { node, version } = this;
    const value = findField(this.writer.source, node, key)?.value;
    const last = Node.isObjectLiteralExpression(node) ? itemsOf(node).at(-1) : undefined;
    const isOwn = value !== undefined && node.containsRange(value.getStart(), value.getEnd());
    const near = isOwn ? value : (last ?? node);
    return [value, { version: version.number, verbatim: version.verbatim, key, near }];
  }

  /** The renames that were published with `{ alias: true }`, and no longer say so. */
  private lostAliases(): number[] {
    const { changes, contract } = this.version;
    return changes.flatMap((change, index) => {
      const isPlain = change.kind === "renamed" && change.side === "input" && !change.alias;
      return isPlain && contract.aliases?.some(({ to }) => to === change.to) ? [index] : [];
    });
  }

  private async select(
    fields: FieldCode,
    key: "changes" | "examples",
    { kept, added }: Selection,
    aliased: number[] = [],
  ): Promise<void> {
    const all: readonly unknown[] =
      own(this.values.definition.versions, String(this.version.number))?.[key] ?? [];
    if (kept.length === all.length && added.length + aliased.length === 0) return;
    if (kept.length + added.length === 0) {
      fields.set(key, undefined);
      return;
    }
    const [node, site] = this.place(key);
    const list = this.writer.source.listOf(node, all.length);
    if (list === undefined) {
      const changes = this.version.changes.flatMap((change, index) => {
        if (!kept.includes(index)) return [];
        return aliased.includes(index) ? { ...change, alias: true } : change;
      });
      const code =
        key === "changes"
          ? changesCode(this.writer.source, changes)
          : valueLiteral([...added, ...all.filter((_, index) => kept.includes(index))]);
      fields.set(key, await this.writer.layOut(code, site));
      return;
    }
    const written = itemsOf(list);
    const items: Item[] = [];
    for (const value of added)
      items.push({ text: await this.writer.value(value, { ...site, near: written[0] ?? list }) });
    for (const [index, from] of written.entries()) {
      if (kept.includes(index))
        items.push({ from, text: aliased.includes(index) ? withAlias(from) : from.getText() });
    }
    fields.set(key, listWith(list, items));
  }
}

function withAlias(rename: Node): string {
  const args = Node.isCallExpression(rename) ? rename.getArguments() : [];
  const [start, end] = [args[1]?.getEnd(), args.at(-1)?.getEnd()];
  if (start === undefined || end === undefined) return rename.getText();
  return textWith(rename, { start, end, text: ", { alias: true }" });
}

/** The new text of each tool.ts. Throws a `ProblemsError` if no rewriting gives the right contracts. */
export async function verifiedRewrite(
  before: Project,
  bumps: ToolBump[],
  base: Files,
): Promise<Files> {
  const files: Files = new Map();
  const methods = new Map(bumps.map((bump) => [bump, new Map<number, Method>()]));
  let pending = bumps;
  for (let round = 1; ; round += 1) {
    for (const bump of pending)
      files.set(bump.tool.file, await rewriteTool(bump, methods.get(bump) ?? new Map()));
    const after = await loadProject(before.config.root, new Map([...base, ...files]));
    const fallback = METHODS[round];
    pending = bumps.filter((bump) => unrestored(bump, after.project).length > 0);
    if (pending.length === 0 || fallback === undefined) {
      stopOn(findMismatches(before, bumps, after));
      return files;
    }
    for (const bump of pending) {
      for (const { number } of unrestored(bump, after.project))
        methods.get(bump)?.set(number, fallback);
    }
  }
}

function unrestored({ tool }: ToolBump, after: Project): Version[] {
  return tool.versions.filter(({ number, pendingEdit }) => {
    const now = findVersion(after, { tool: tool.name, version: number });
    return pendingEdit !== undefined && (now === undefined || now.pendingEdit !== undefined);
  });
}

function findMismatches(before: Project, bumps: ToolBump[], after: LoadedProject): Problem[] {
  return before.tools.flatMap((tool): Problem[] => {
    const { name, file } = tool;
    const bump = bumps.find((one) => one.tool === tool);
    const failure = (number: number | undefined, message: string): Problem => ({
      code: "bump-failed",
      file,
      at: number === undefined ? ["versions"] : ["versions", number],
      message: `bump wrote nothing, since ${message}`,
      remedy: "Undo the edit, and write the new version by hand.",
    });
    if (findTool(after.project, name) === undefined) {
      const cause = after.problems.find((problem) => problem.file === file) ?? after.problems[0];
      return [failure(undefined, `${name} would no longer load: ${cause?.message}`)];
    }

    const mint = bump?.mint;
    const mismatches = [...tool.versions, ...(mint ? [mint.next] : [])].flatMap((version) => {
      const now = findVersion(after.project, { tool: name, version: version.number });
      const given = now?.pendingEdit ?? now?.contract;
      let wanted: Contract = bump ? version.contract : (version.pendingEdit ?? version.contract);
      // Which aliases last depends on the new step, which the loader judges.
      if (version === mint?.next) wanted = { ...wanted, aliases: given?.aliases };
      if (given !== undefined && contractHash(given) === contractHash(wanted)) return [];
      const shown = given && editedProblem({ ...version, contract: wanted }, given, file).message;
      const difference = shown?.slice(shown.indexOf("\n")) ?? " it would be missing.";
      return [
        failure(
          version.number,
          `${name}@${version.number} would not come out as it must:${difference}`,
        ),
      ];
    });
    const examples = after.problems
      .filter((problem) => bump && problem.file === file && problem.code === "invalid-example")
      .map((problem) => ({ ...problem, at: ["versions", mint?.old.number ?? 0, "examples"] }));
    return [...mismatches, ...examples];
  });
}
