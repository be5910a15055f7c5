// Loads a project whose published versions are edited, and what each tool.ts evaluates to, down to
// its constants and imports.
import { Node } from "ts-morph";
import type { ToolDefinition } from "../../../runtime/core/define.js";
import { loadModules } from "../../load/modules.js";
import { loadProject } from "../../load/project.js";
import type { Project } from "../../project/model.js";
import { stringLiteral } from "../../support/code.js";
import { versionEntry } from "../../support/edit/fields.js";
import { replacing } from "../../support/edit/splice.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import type { Files } from "../../support/files.js";
import { stopOn } from "../../support/problem.js";

/** What bump mends, or what may be waiting for the version that it mints. */
const EXPECTED = new Set(["published-edited", "pin-missing", "shared-change-pending"]);

/**
 * The loader refuses `changes` on a tool's first version, which is where those for an edit of it
 * are written. `overlay` hides them.
 */
export async function loadEdited(root: string): Promise<{ project: Project; overlay: Files }> {
  let loaded = await loadProject(root);
  const found = loaded.problems;
  const overlay: Files = new Map();
  for (const { file, at } of found.filter(({ code }) => code === "change-unmatched")) {
    if (at?.[0] !== "versions") continue;
    const source = ToolSource.open(root, file);
    const { value } = versionEntry(source, Number(at?.[1]));
    overlay.set(
      file,
      source.textAfter([replacing(value, `{ ...${value.getText()}, changes: [] }`)]),
    );
  }
  if (overlay.size > 0) loaded = await loadProject(root, overlay);

  const { project } = loaded;
  const isForAnEdit = (file: string): boolean =>
    project.tools.some(
      ({ file: own, versions: [first, second] }) =>
        own === file && (second ? first?.pendingEdit : first?.published),
    );
  stopOn([
    ...found.filter(({ code, file }) => code === "change-unmatched" && !isForAnEdit(file)),
    ...loaded.problems.filter(({ code }) => !EXPECTED.has(code)),
  ]);
  return { project, overlay };
}

export type Values = {
  definition: ToolDefinition;
  /** By name: the top-level constants, and the named imports. */
  named: Map<string, unknown>;
};

type Probe = { default: ToolDefinition; toolpinValues: [string, unknown][] };

/** By file. Each source is run with one more export, which lists its names. */
export async function readValues(
  root: string,
  sources: ToolSource[],
): Promise<Map<string, Values>> {
  const overlay = new Map(sources.map((source) => [source.file, withProbe(source)]));
  const { modules, problems } = await loadModules<Probe>(root, [...overlay.keys()], overlay);
  stopOn(problems);
  return new Map(
    [...modules].map(([file, probe]) => [
      file,
      { definition: probe.default, named: new Map(probe.toolpinValues) },
    ]),
  );
}

function withProbe(source: ToolSource): string {
  const lines: string[] = [];
  const values = [...source.constants().keys()].map((name) => `[${stringLiteral(name)}, ${name}]`);
  for (const [index, declaration] of source.source.getImportDeclarations().entries()) {
    const specifiers = declaration.getNamedImports().filter((one) => !one.isTypeOnly());
    if (declaration.isTypeOnly() || !specifiers.some((one) => isUsedAsValue(source, one))) continue;
    // Through a namespace, since a name may be a type that is imported without saying so.
    lines.push(`import * as toolpin${index} from ${declaration.getModuleSpecifier().getText()};`);
    for (const one of specifiers) {
      const local = stringLiteral(one.getAliasNode()?.getText() ?? one.getName());
      values.push(`[${local}, toolpin${index}[${stringLiteral(one.getName())}]]`);
    }
  }
  return [source.text, ...lines, `export const toolpinValues = [${values.join(", ")}];`].join("\n");
}

/** A module that is imported only for its types is never run, and may not exist yet. */
function isUsedAsValue({ source }: ToolSource, specifier: Node): boolean {
  const name = specifier.getLastChild()?.getText();
  const asType = source.getFirstDescendant(
    (node) => Node.isTypeReference(node) && node.getTypeName().getText() === name,
  );
  return asType === undefined;
}
