// Our new version numbers, in each kind of file that can name one.
import { posix } from "node:path";
import { Node, SyntaxKind } from "ts-morph";
import type { VersionId } from "../../../runtime/core/catalog.js";
import { sameJson } from "../../../runtime/core/json.js";
import { AGENTS_FILE, ROUTING_FILE } from "../../load/folders.js";
import type { Config } from "../../project/model.js";
import { fileSafe } from "../../project/names.js";
import { isTombstone, type PublishedEntry } from "../../project/published-file.js";
import { findField } from "../../support/edit/fields.js";
import { replacing, spliced, type Splice } from "../../support/edit/splice.js";
import { fieldValue, ToolSource } from "../../support/edit/tool-source.js";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import type { Clash } from "./clash.js";
import { placeOf } from "./side.js";

const ADAPTER = /(?<=^|\/)v(\d+)-to-(?:([^/]+)-)?v(\d+)(?=\.[jt]s$|$)/;

export class Numbering {
  constructor(
    private readonly config: Config,
    private readonly clashes: Clash[],
  ) {}

  /** Where a file of ours belongs now. */
  path(file: string): string {
    const [folder = "", kind] = placeOf(this.config, file);
    if (kind === "adapters") return this.adapterName(folder, file);
    if (kind !== "fixtures") return file;
    return file.replace(/(?<=\/v)\d+(?=\.json$)/, (old) => `${moved(this.inFolder(folder), +old)}`);
  }

  /** A file of ours, with the numbers that it names brought up to date. Its `versions` keep theirs. */
  text(file: string, text: string): string {
    if (file === posix.join(this.config.definitions, ROUTING_FILE)) return this.routing(text);
    if (!/\.[cm]?tsx?$/.test(file)) return text;
    const source = new ToolSource(file, text);
    const isAgents = file === posix.join(this.config.definitions, AGENTS_FILE);
    return source.textAfter([
      ...this.typeNames(source),
      ...this.adapterImports(source),
      ...this.targets(source, isAgents),
    ]);
  }

  /** A published file that names one of our versions. The record of that step must be made again. */
  entry<Entry extends PublishedEntry>(entry: Entry): Entry {
    const id = <Id extends VersionId>(old: Id): Id => ({
      ...old,
      version: moved(this.named(old.tool), old.version),
    });
    const splits = <Step extends { splits_into?: VersionId[] }>(step: Step): Step =>
      step.splits_into ? { ...step, splits_into: step.splits_into.map(id) } : step;
    if (isTombstone(entry))
      return entry.replacedBy ? { ...entry, replacedBy: id(entry.replacedBy) } : entry;
    const { step, replacement, records } = entry;
    const renamed = {
      ...entry,
      ...(step && { step: splits(step) }),
      ...(replacement && { replacement: splits(id(replacement)) }),
    };
    const isOutdated = !sameJson(renamed, entry) || records.some(({ to }) => !sameJson(id(to), to));
    return isOutdated ? { ...renamed, records: [] } : entry;
  }

  private named(tool: string | undefined): Clash | undefined {
    return this.clashes.find(({ ours }) => ours.name === tool);
  }

  private inFolder(folder: string): Clash | undefined {
    return this.clashes.find(({ ours }) => ours.folder === folder);
  }

  private adapterName(folder: string, path: string): string {
    const own = this.inFolder(folder);
    return path.replace(ADAPTER, (_, from: string, target: string | undefined, to: string) => {
      if (target === undefined) return `v${moved(own, +to) - 1}-to-v${moved(own, +to)}`;
      const other = this.clashes.find(({ ours }) => fileSafe(ours.name) === target);
      return `v${moved(own, +from)}-to-${target}-v${moved(other, +to)}`;
    });
  }

  /** `TicketV3Args`, `TicketV2ToV3` and `GetIssueV1ToIssueReadV3`. */
  private typeNames(source: ToolSource): Splice[] {
    const [folder] = placeOf(this.config, source.file);
    const start = ADAPTER.exec(source.file);
    const renumbered = (stem: string, old: number, isStepOfOurs = false): number => {
      const clash = this.clashes.find(({ ours }) => ours.versions[0]?.typeName === stem);
      // Our first step now starts from their last version.
      const isFirstStep =
        clash?.ours.folder === folder && !start?.[2] && Number(start?.[1]) === old;
      const follows = clash?.fork === old && (isFirstStep || isStepOfOurs);
      return follows ? old + clash.shift : moved(clash, old);
    };
    const rename = (name: string): string => {
      const [, stem = "", from = "", rest = ""] =
        /^(\w+?)V(\d+)(Input|Args|Result|To\w*V\d+)$/.exec(name) ?? [];
      if (stem === "") return name;
      const [, target, to] = /^To(\w*)V(\d+)$/.exec(rest) ?? [];
      if (to === undefined) return `${stem}V${renumbered(stem, +from)}${rest}`;
      const newer = Math.max(+from, +to);
      const isOurs = target === "" && renumbered(stem, newer) !== newer;
      if (target === "" && !isOurs) return name;
      return `${stem}V${renumbered(stem, +from, isOurs)}To${target}V${renumbered(target || stem, +to, isOurs)}`;
    };
    return source.source
      .getDescendantsOfKind(SyntaxKind.Identifier)
      .map((name) => replacing(name, rename(name.getText())));
  }

  private adapterImports({ file, source }: ToolSource): Splice[] {
    return source.getImportStringLiterals().flatMap((specifier) => {
      const target = posix.join(posix.dirname(file), specifier.getLiteralValue());
      const [folder = "", kind] = placeOf(this.config, target);
      if (kind !== "adapters") return [];
      const [start, end] = [specifier.getStart() + 1, specifier.getEnd() - 1];
      return { start, end, text: this.adapterName(folder, specifier.getLiteralText()) };
    });
  }

  /** Pins, `splitsInto`, `replacedBy` and `unversioned`. */
  private targets(source: ToolSource, isAgents: boolean): Splice[] {
    const splices = new Map<Node, Splice>();
    const renumber = (clash: Clash | undefined, written: Node | undefined): void => {
      const node = source.resolve(written);
      if (written === undefined || !Node.isNumericLiteral(node)) return;
      const number = moved(clash, node.getLiteralValue());
      if (number !== node.getLiteralValue()) splices.set(written, replacing(written, `${number}`));
    };
    const pins = (node: Node | undefined): void => {
      for (const clash of this.clashes) {
        const found = findField(source, node, clash.ours.name);
        if (Node.isPropertyAssignment(found?.field)) renumber(clash, found.value);
      }
    };
    const [folder = ""] = placeOf(this.config, source.file);
    for (const object of source.source.getDescendantsOfKind(SyntaxKind.ObjectLiteralExpression)) {
      pins(isAgents ? object : fieldValue(object, "splitsInto"));
      const target = fieldValue(object, "replacedBy");
      const name = source.resolve(findField(source, target, "tool")?.value);
      const version = findField(source, target, "version");
      if (Node.isStringLiteral(name) && Node.isPropertyAssignment(version?.field))
        renumber(this.named(name.getLiteralValue()), version.value);
      const bare = source.resolve(fieldValue(object, "unversioned"));
      if (Node.isArrayLiteralExpression(bare))
        for (const one of bare.getElements()) renumber(this.inFolder(folder), one);
    }
    return [...splices.values()];
  }

  private routing(text: string): string {
    const table = parseTree(text);
    const splices = this.clashes.flatMap((clash) => {
      const rows = (table && findNodeAtLocation(table, [clash.ours.name])?.children) ?? [];
      return rows.flatMap(({ children: [key] = [] }): Splice[] => {
        if (key === undefined || !/^\d+$/.test(key.value)) return [];
        const [start, end] = [key.offset, key.offset + key.length];
        return [{ start, end, text: `"${moved(clash, Number(key.value))}"` }];
      });
    });
    return spliced(text, splices);
  }
}

export function moved(clash: Clash | undefined, number: number): number {
  return clash !== undefined && number > clash.fork ? number + clash.shift : number;
}
