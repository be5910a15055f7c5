// The files that go with pruned versions, the code that would miss them, and their tombstones.
import { posix } from "node:path";
import { ts } from "ts-morph";
import { namingOf } from "../../project/declarations.js";
import type { Project } from "../../project/model.js";
import {
  adapterPath,
  definitionPath,
  generatedPath,
  stepTypes,
  versionTypes,
} from "../../project/names.js";
import { publishedPath, publishedText, type PublishedEntry } from "../../project/published-file.js";
import { savedCallsPath } from "../../project/saved-calls.js";
import { idOf, stepsOf } from "../../project/steps.js";
import { numberedVersions } from "../../project/tag.js";
import { listFolder, positionOf, readText, type Files } from "../../support/files.js";
import type { Problem } from "../../support/problem.js";
import type { Cut } from "./refusals.js";

const SOURCE_ENDING = /\.[cm]?[jt]sx?$/;

type Module = { file: string; text: string; imports: { target: string; offset: number }[] };

/** `source` is what tool.ts becomes, unless it goes too. */
export function planRemoval(
  project: Project,
  cut: Cut,
  source: string | undefined,
): { removed: string[]; problems: Problem[] } {
  const { config } = project;
  const { tool, pruned } = cut;
  const steps = stepsOf(project, tool).slice(0, pruned.length);
  const removed = new Set(
    [
      ...(source === undefined ? [tool.file] : []),
      ...steps.map((step) => adapterPath(config, step)),
      ...pruned.map(({ number }) => savedCallsPath(config, tool.folder, number)),
    ].filter((file) => readText(config.root, file) !== undefined),
  );
  const modules = sourceFiles(config.root, config.definitions).map((file) =>
    readModule(
      file,
      (file === tool.file ? source : undefined) ?? readText(config.root, file) ?? "",
    ),
  );

  // A helper in adapters/ goes with the last adapter that imports it.
  const folder = `${definitionPath(config, tool, "adapters")}/`;
  const adapters = stepsOf(project, tool).map((step) => adapterPath(config, step));
  const helpers = modules.filter(({ file }) => file.startsWith(folder) && !adapters.includes(file));
  for (let count = -1; count < removed.size;) {
    count = removed.size;
    for (const { file } of helpers) {
      const users = modules.filter(({ imports }) =>
        imports.some(({ target }) => target === stem(file)),
      );
      if (users.length > 0 && users.every((user) => removed.has(user.file))) removed.add(file);
    }
  }

  const types = [
    ...pruned.flatMap(({ typeName, number }) => Object.values(versionTypes(typeName, number))),
    ...steps.flatMap((step) => Object.values(stepTypes(step))),
  ];
  const typeFiles = [generatedPath(config, tool, "types"), posix.join(config.generated, "index")];
  const problems = modules
    .filter(({ file }) => !removed.has(file))
    .flatMap((module) => [
      ...findLostImports(module, [...removed]),
      ...(module.imports.some(({ target }) => typeFiles.includes(target))
        ? findLostTypes(module, types)
        : []),
    ]);
  return { removed: [...removed], problems };
}

function sourceFiles(root: string, folder: string): string[] {
  return listFolder(root, folder)
    .filter((name) => name !== "node_modules" && !name.startsWith("."))
    .map((name) => posix.join(folder, name))
    .flatMap((path) => (SOURCE_ENDING.test(path) ? [path] : sourceFiles(root, path)));
}

function readModule(file: string, text: string): Module {
  const imports = ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName, pos }) => ({
      target: stem(posix.join(posix.dirname(file), fileName)),
      offset: pos,
    }));
  return { file, text, imports };
}

/** An import may name `.js` for a `.ts` file, or no ending at all. */
function stem(path: string): string {
  return path.replace(SOURCE_ENDING, "");
}

function findLostImports({ file, text, imports }: Module, removed: string[]): Problem[] {
  return imports.flatMap(({ target, offset }) =>
    removed
      .filter((gone) => stem(gone) === target)
      .map((gone) => ({
        code: "pruned-in-use",
        file,
        ...positionOf(text, offset),
        message: `This imports ${gone}, which prune would delete.`,
        remedy: "Move what it needs into a file that stays.",
      })),
  );
}

function findLostTypes({ file, text }: Module, types: string[]): Problem[] {
  const code = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
  const found = new Map<string, number>();
  const visit = (node: ts.Node): void => {
    if (ts.isIdentifier(node) && types.includes(node.text) && !found.has(node.text))
      found.set(node.text, node.getStart(code));
    node.forEachChild(visit);
  };
  visit(code);
  return [...found].map(([name, offset]) => ({
    code: "pruned-in-use",
    file,
    ...positionOf(text, offset),
    message: `This uses the type ${name}, which goes with the pruned versions.`,
    remedy: "Use the type of a version that stays.",
  }));
}

/** The files under published/ that change. `majors` has one number for each of the tool's versions. */
export function tombstoneFiles(
  project: Project,
  { tool, pruned, successor }: Cut,
  majors: number[],
): Files {
  const { config, tools } = project;
  const naming = namingOf(project, tool, numberedVersions(tool, majors));
  const replacedBy = idOf(successor);
  const files: Files = new Map();
  const write = (folder: string, entry: PublishedEntry): void => {
    files.set(publishedPath(config, folder, entry.version), publishedText(entry));
  };
  // An earlier tombstone must not send its callers to a version that is gone too.
  for (const { folder, tombstones } of tools) {
    for (const tombstone of tombstones) {
      const named = tombstone.replacedBy;
      if (named.tool === tool.name && pruned.some(({ number }) => number === named.version))
        write(folder, { ...tombstone, replacedBy });
    }
  }
  for (const [index, version] of pruned.entries()) {
    const major = majors[index] ?? version.number;
    write(tool.folder, { ...idOf(version), major, hash: version.hash, naming, replacedBy });
  }
  // The record of the step out of the last pruned version may hold that version's real calls.
  const { published } = successor;
  if (published !== undefined && successor.tool === tool.name) {
    const records = published.records.filter(({ from }) => from.version === successor.number);
    if (records.length < published.records.length) write(tool.folder, { ...published, records });
  }
  return files;
}
