// Runs the user's TypeScript. One esbuild bundle for all files is many times quicker than a
// loader that transforms them one by one, and it can run files that exist only in a plan.
import { createRequire, SourceMap } from "node:module";
import { posix, resolve } from "node:path";
import { runInThisContext } from "node:vm";
import type { build as Build, BuildFailure, Message, stop as Stop } from "esbuild";
import { MAX_SCHEMA_DEPTH, TOO_DEEP } from "../sources/non-json.js";
import { relativePath, type Files } from "../support/files.js";
import { messageOf, ProblemsError, type Problem } from "../support/problem.js";
import {
  ALREADY_REPORTED,
  IMPORT_META,
  installedPackages,
  projectSources,
  type Sources,
} from "./bundle-plugins.js";

// To import a CommonJS package, Node first scans it for exports, which here takes longer than to run it.
const { build, stop }: { build: typeof Build; stop: typeof Stop } = createRequire(import.meta.url)(
  "esbuild",
);

export type Exports = Record<string, unknown>;

/** Each project file that was run, with the files and packages that it imports. */
export type ImportGraph = Map<string, { text: string; imports: string[] }>;

export type LoadedModules<Module> = {
  /** By file. One that failed is absent, and has a problem. */
  modules: Map<string, Module>;
  problems: Problem[];
  /** Every project file that was read or looked for, shared imports included. */
  sources: string[];
  graph: ImportGraph;
};

const BUNDLE_NAME = "toolpin-bundle";
const MANY_FILES = 500;

let buildsRunning = 0;

type Bundle = Omit<LoadedModules<never>, "modules"> & {
  code: string;
  map: string;
  packages: unknown[];
};
type Loader<Module> = () => Promise<Module>;
type Start<Module> = (packages: unknown[], loaders: Loader<Module>[]) => Promise<void>;

/** `overlay` holds files to read in place of those on disk. A broken file does not stop the others. */
export async function loadModules<Module = Exports>(
  root: string,
  files: string[],
  overlay: Files = new Map(),
): Promise<LoadedModules<Module>> {
  const problems: Problem[] = [];
  const bundle = await thenFreeingMemory(files, () =>
    bundleWhatBuilds(root, files, overlay, problems),
  );
  problems.push(...bundle.problems);
  const loaders: Loader<Module>[] = [];
  try {
    const start: Start<Module> = runInThisContext(
      `(async (toolpinPackages, toolpinLoaders) => { "use strict";\n${bundle.code}\n})`,
      { filename: BUNDLE_NAME, lineOffset: -1 },
    );
    await start(bundle.packages, loaders);
  } catch (error) {
    const tooDeep = depthProblem(error, bundle);
    throw tooDeep === undefined ? error : new ProblemsError([...problems, tooDeep]);
  }

  const modules = new Map<string, Module>();
  const thrown = new Set<unknown>([ALREADY_REPORTED]);
  for (const [index, file] of files.entries()) {
    try {
      const exports = await loaders[index]?.();
      if (exports !== undefined) modules.set(file, exports);
    } catch (error) {
      // Every importer of a shared file gets that file's error.
      if (!thrown.has(error))
        problems.push(depthProblem(error, bundle) ?? thrownProblem(root, file, error, bundle));
      thrown.add(error);
    }
  }
  return { modules, problems, sources: bundle.sources, graph: bundle.graph };
}

/** esbuild's process holds on to about 150 kB for each definition, so after many it is stopped. */
async function thenFreeingMemory(files: string[], work: () => Promise<Bundle>): Promise<Bundle> {
  buildsRunning += 1;
  try {
    return await work();
  } finally {
    buildsRunning -= 1;
    if (buildsRunning === 0 && files.length >= MANY_FILES) await stop();
  }
}

async function bundleWhatBuilds(
  root: string,
  files: string[],
  overlay: Files,
  problems: Problem[],
): Promise<Bundle> {
  const broken = new Set<string>();
  const sources: Sources = new Map();
  for (;;) {
    try {
      return await bundleFiles(root, files, overlay, broken, sources);
    } catch (error) {
      if (!isBuildFailure(error)) throw error;
      const found = error.errors.map((message) => buildProblem(root, message));
      // Such a file cannot be left out: it is a tsconfig.json or a package.json.
      if (found.every(({ file }) => broken.has(file))) throw new ProblemsError(problems);
      for (const { file } of found) broken.add(file);
      for (const file of error.errors.flatMap(missingFile)) sources.set(file, undefined);
      problems.push(...found);
    }
  }
}

async function bundleFiles(
  root: string,
  files: string[],
  overlay: Files,
  broken: Set<string>,
  sources: Sources,
): Promise<Bundle> {
  const packages: unknown[] = [];
  const loaders = files.map((file) => `() => import(${JSON.stringify(resolve(root, file))})`);
  const { outputFiles, warnings, metafile } = await build({
    stdin: { contents: `toolpinLoaders.push(...[${loaders.join(",\n")}]);`, resolveDir: root },
    absWorkingDir: root,
    outfile: `${BUNDLE_NAME}.js`,
    bundle: true,
    write: false,
    metafile: true,
    format: "esm",
    platform: "node",
    target: "node20",
    sourcemap: "external",
    sourcesContent: false,
    logLevel: "silent",
    define: {
      "import.meta": IMPORT_META,
      __dirname: `${IMPORT_META}.dirname`,
      __filename: `${IMPORT_META}.filename`,
    },
    plugins: [projectSources(root, overlay, broken, sources), installedPackages(packages)],
  });
  const output = (ending: string): string =>
    outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  // The first of two equal keys, such as a field's, would vanish in silence.
  const problems = warnings
    .filter(({ id, location }) => id === "duplicate-object-key" && location?.file.endsWith(".ts"))
    .map((warning) => buildProblem(root, warning));
  const graph: ImportGraph = new Map();
  for (const [file, { imports }] of Object.entries(metafile.inputs)) {
    const text = sources.get(file);
    if (text !== undefined) graph.set(file, { text, imports: imports.map(({ path }) => path) });
  }
  const [code, map] = [output(".js"), output(".map")];
  return { code, map, packages, sources: [...sources.keys()], graph, problems };
}

function isBuildFailure(error: unknown): error is BuildFailure {
  return error instanceof Error && "errors" in error && Array.isArray(error.errors);
}

/** The file that an import waits for. */
function missingFile({ text, location }: Message): string[] {
  const path = /^Could not resolve "(\.[^"]*?)(?:\.[jt]s)?"/.exec(text)?.[1];
  if (path === undefined || location === null) return [];
  return [posix.join(posix.dirname(location.file), path.endsWith(".json") ? path : `${path}.ts`)];
}

function buildProblem(root: string, { text, location }: Message): Problem {
  const missingPackage = /^Could not resolve "([^./][^"]*)"/.exec(text)?.[1];
  return {
    code: "load-failed",
    file: relativePath(root, location?.file ?? "."),
    line: location?.line,
    column: location === null ? undefined : location.column + 1,
    message: `The file does not load: ${text.replace(/"package:([^"]*)"/, '"$1"')}.`,
    remedy:
      missingPackage === undefined
        ? "Fix it and run the command again."
        : "Install the package, or fix its name.",
    unreadable: true,
  };
}

/** Source that is nested far past the limit overflows Node's parser, which does not say where. */
function depthProblem(error: unknown, { graph }: Bundle): Problem | undefined {
  if (!(error instanceof RangeError)) return undefined;
  for (const [file, { text }] of graph) {
    let depth = 0;
    for (const [bracket] of text.matchAll(/[[\]{}]/g)) {
      depth += "[{".includes(bracket) ? 1 : -1;
      if (depth > MAX_SCHEMA_DEPTH) return { code: "invalid-schema", file, line: 1, ...TOO_DEEP };
    }
  }
  return undefined;
}

function thrownProblem(root: string, file: string, error: unknown, bundle: Bundle): Problem {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  const frame = new RegExp(`${BUNDLE_NAME}:(\\d+):(\\d+)`).exec(stack);
  const origin =
    frame &&
    new SourceMap(JSON.parse(bundle.map)).findEntry(Number(frame[1]) - 1, Number(frame[2]) - 1);
  const place =
    origin !== null && "originalSource" in origin
      ? {
          file: relativePath(root, origin.originalSource),
          line: origin.originalLine + 1,
          column: origin.originalColumn + 1,
        }
      : { file, line: 1 };
  return {
    code: "load-failed",
    ...place,
    message: `The file threw while loading: ${messageOf(error).replace(/\.?$/, ".")}`,
    remedy: "Fix it and run the command again.",
    unreadable: true,
  };
}
