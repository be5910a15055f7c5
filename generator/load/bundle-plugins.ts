import { existsSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { OnResolveArgs, OnResolveResult, Plugin, PluginBuild } from "esbuild";
import { notePackage } from "../sources/index.js";
import { readText, relativePath, type Files } from "../support/files.js";
import { messageOf, ProblemsError } from "../support/problem.js";

/** Thrown in place of a file that does not build, whose problem has been recorded. */
export const ALREADY_REPORTED = "toolpin: already reported";

/** Stands for `import.meta` and `__dirname`, which each bundled file needs its own copy of. */
export const IMPORT_META = "toolpinImportMeta";

/** By path: the text that was read, if any was. */
export type Sources = Map<string, string | undefined>;

/** Reads project files, from the overlay where it has them, and notes each in `sources`. */
export function projectSources(
  root: string,
  overlay: Files,
  broken: Set<string>,
  sources: Sources,
): Plugin {
  return {
    name: "project-sources",
    setup(build) {
      if (overlay.size > 0) {
        build.onResolve({ filter: /^(\.|\/|[A-Za-z]:)/ }, ({ path, resolveDir, kind }) => {
          const target = resolve(resolveDir, path);
          const source = target.replace(/\.js$/, ".ts");
          if (overlay.has(relativePath(root, source))) return { path: source };
          // esbuild resolves nothing from a planned file whose folder does not exist yet.
          return existsSync(resolveDir)
            ? undefined
            : build.resolve(target, { resolveDir: root, kind });
        });
      }
      build.onLoad({ filter: /./, namespace: "file" }, ({ path }) => {
        const file = relativePath(root, path);
        sources.set(file, undefined);
        // As CommonJS it has every export, so its importers add no errors of their own.
        if (broken.has(file))
          return { contents: `throw "${ALREADY_REPORTED}"; module.exports = {};` };
        let text: string;
        try {
          text = overlay.get(file) ?? readText(root, file) ?? "";
        } catch (error) {
          const cause = error instanceof ProblemsError ? "it is not UTF-8 text" : messageOf(error);
          return { errors: [{ text: cause, location: { file, line: 1 } }] };
        }
        sources.set(file, text);
        const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
        const usesMeta =
          /\.[cm]?[jt]sx?$/.test(path) && /import\.meta|__dirname|__filename/.test(text);
        const prefix = usesMeta ? `const ${IMPORT_META} = ${JSON.stringify(meta)}; ` : "";
        return { contents: prefix + text, loader: "default" };
      });
    },
  };
}

/** Lets Node load installed packages, and hands their exports to the bundle through `packages`. */
export function installedPackages(packages: unknown[]): Plugin {
  return {
    name: "installed-packages",
    setup(build) {
      const resolved = new Map<string, Promise<OnResolveResult | undefined>>();
      const shims = new Map<string, string>();

      async function load(args: OnResolveArgs): Promise<OnResolveResult | undefined> {
        try {
          const url = await findPackage(build, args);
          if (url === undefined) return undefined;
          const exports: Record<string, unknown> = await import(url);
          notePackage(exports);
          // Two installed copies of one package need a name each.
          const path = shims.has(args.path) ? url : args.path;
          shims.set(path, shim(packages.push(exports) - 1, Object.keys(exports)));
          return { path, namespace: "package" };
        } catch (error) {
          return { errors: [{ text: `importing "${args.path}" failed: ${messageOf(error)}` }] };
        }
      }

      build.onResolve({ filter: /^(?:[\w@#~$][^:]|node:|\w$)/ }, (args) => {
        if (args.pluginData === OWN_LOOKUP) return undefined;
        // Tools sit side by side, so one look-up serves them all.
        const key = `${args.path} ${dirname(args.resolveDir)}`;
        const result = resolved.get(key) ?? load(args);
        resolved.set(key, result);
        return result;
      });
      build.onLoad({ filter: /./, namespace: "package" }, ({ path }) => ({
        contents: shims.get(path),
      }));
    },
  };
}

const OWN_LOOKUP = "own-lookup";

/** `undefined` for what is bundled instead: a path alias, or a workspace package. */
async function findPackage(
  build: PluginBuild,
  { path, resolveDir, kind }: OnResolveArgs,
): Promise<string | undefined> {
  if (isBuiltin(path)) return path;
  // The running copy, so that definitions and the generator agree, and the project need not install one.
  if (/^toolpin(\/|$)/.test(path))
    return pathToFileURL(createRequire(import.meta.url).resolve(path)).href;
  // A planned file's folder may not exist yet.
  let folder = resolveDir;
  while (!existsSync(folder)) folder = dirname(folder);
  const found = await build.resolve(path, { resolveDir: folder, kind, pluginData: OWN_LOOKUP });
  const installed =
    found.path.includes(`${sep}node_modules${sep}`) && /\.[cm]?js$/.test(found.path);
  return installed ? pathToFileURL(found.path).href : undefined;
}

function shim(index: number, names: string[]): string {
  const lines = names.map((name, position) => {
    const quoted = JSON.stringify(name);
    // A TypeError quotes the variable, so it takes the export's name where that is surely legal.
    const local = /^[A-Z]\w*$/.test(name) ? name : `export${position}`;
    return `const ${local} = toolpinPackages[${index}][${quoted}]; export { ${local} as ${quoted} };`;
  });
  return lines.join("\n");
}
