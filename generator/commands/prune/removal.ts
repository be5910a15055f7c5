// The files that go with pruned versions, and the code that would miss them.
import { posix } from "node:path";
import { ts } from "ts-morph";
import type { Project, Step } from "../../project/model.js";
import {
  adapterPath,
  definitionPath,
  generatedPath,
  stepTypes,
  versionTypes,
} from "../../project/names.js";
import { savedCallsPath } from "../../project/saved-calls.js";
import { stepsOf } from "../../project/steps.js";
import { listFolder, readText, type Files } from "../../support/files.js";
import { positionOf } from "../../support/json-file.js";
import type { Problem } from "../../support/problem.js";
import { isWhole, type Cut } from "./cut.js";

const SOURCE_ENDING = /\.[cm]?[jt]sx?$/;

type Module = { file: string; text: string; imports: { target: string; offset: number }[] };

/** `sources` has the new text of each tool.ts that is edited. */
export function planRemoval(
  project: Project,
  cuts: Cut[],
  sources: Files,
): { removed: string[]; problems: Problem[] } {
  const { config } = project;
  const stepsIn = ({ tool, pruned }: Cut): Step[] => stepsOf(project, tool).slice(0, pruned.length);
  const removed = new Set(
    cuts
      .flatMap((cut) => [
        ...(isWhole(cut) ? [cut.tool.file] : []),
        ...stepsIn(cut).map((step) => adapterPath(config, step)),
        ...cut.pruned.map(({ number }) => savedCallsPath(config, cut.tool.folder, number)),
      ])
      .filter((file) => readText(config.root, file) !== undefined),
  );
  const modules = sourceFiles(config.root, config.definitions).map((file) =>
    readModule(file, sources.get(file) ?? readText(config.root, file) ?? ""),
  );

  // A helper in adapters/ goes with the last adapter that imports it.
  const helpers = cuts.flatMap(({ tool }) => {
    const folder = `${definitionPath(config, tool, "adapters")}/`;
    const adapters = stepsOf(project, tool).map((step) => adapterPath(config, step));
    return modules.filter(({ file }) => file.startsWith(folder) && !adapters.includes(file));
  });
  for (let count = -1; count < removed.size;) {
    count = removed.size;
    for (const { file } of helpers) {
      const users = modules.filter(({ imports }) =>
        imports.some(({ target }) => target === stem(file)),
      );
      if (users.length > 0 && users.every((user) => removed.has(user.file))) removed.add(file);
    }
  }

  const lostTypes = cuts.map((cut) => ({
    names: [
      ...cut.pruned.flatMap(({ typeName, number }) =>
        Object.values(versionTypes(typeName, number)),
      ),
      ...stepsIn(cut).flatMap((step) => Object.values(stepTypes(step))),
    ],
    files: [generatedPath(config, cut.tool, "types"), posix.join(config.generated, "index")],
  }));
  const problems = modules
    .filter(({ file }) => !removed.has(file))
    .flatMap((module) => {
      const types = lostTypes
        .filter(({ files }) => module.imports.some(({ target }) => files.includes(target)))
        .flatMap(({ names }) => names);
      return [
        ...findLostImports(module, [...removed]),
        ...(types.length > 0 ? findLostTypes(module, types) : []),
      ];
    });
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
