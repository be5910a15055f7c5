// Bundles runtime/ and generator/ into dist/, since Node loads a few large modules much faster than
// hundreds of small ones. One build for all entry points keeps a single copy of each class.
// `npm run build` runs this, and then tsc for the declarations.
import * as fs from "node:fs";
import { join, relative } from "node:path";
import { build } from "rolldown";
import { precompileTemplates } from "./precompile-templates.js";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

/** The folders of runtime/ that every toolbox loads, lowest first. Each becomes one file. */
const LAYERS = ["core", "schema", "call", "providers", "routing", "store", "toolbox"];

/** Not public. Tests and scripts import these from dist/, to share its classes and state. */
const INTERNAL = [
  "generator/analysis/diff/rules.ts",
  "generator/commands/eval/cases/index.ts",
  "generator/commands/eval/prepare.ts",
  "generator/commands/eval/score.ts",
  "generator/commands/fleet/open.ts",
  "generator/commands/fleet/route.ts",
  "generator/commands/gen/generate.ts",
  "generator/commands/replay/replay.ts",
  "generator/load/module-cache.ts",
  "generator/load/project.ts",
  "generator/plan/cache.ts",
  "generator/support/files.ts",
  "generator/support/journal.ts",
  "runtime/core/json.ts",
  "runtime/core/time.ts",
  "runtime/integrations/frameworks/bridge.ts",
  "runtime/operations/fleet/comparison.ts",
  "runtime/operations/replay/index.ts",
  "runtime/providers/index.ts",
  "runtime/store/link.ts",
  "runtime/toolbox/conversation/upgrade.ts",
];

const published = [
  manifest.bin.toolpin,
  ...Object.values({ ...manifest.exports, ...manifest.imports }),
]
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.replace(/^(\.\/)?dist\/(.*)\.js$/, "$2.ts"));
const commands = fs
  .readdirSync("generator/cli/commands")
  .map((name) => `generator/cli/commands/${name}`);

/** Any other package is inlined: the runtime then needs none installed, and gen starts sooner. */
const installed = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

const pathOf = (id) => relative(".", id).replaceAll("\\", "/");
const isInGenerator = (id) => pathOf(id).startsWith("generator/");

const { output } = await build({
  input: Object.fromEntries(
    [...published, ...commands, ...INTERNAL].map((file) => [file.replace(/\.ts$/, ""), file]),
  ),
  plugins: [precompileTemplates],
  platform: "neutral",
  resolve: { mainFields: ["module", "main"] },
  transform: { target: "es2023" },
  external: (id) =>
    id.startsWith("node:") || installed.some((name) => `${id}/`.startsWith(`${name}/`)),
  output: {
    dir: "dist",
    cleanDir: true,
    // dist/runtime/ must work without dist/generator/.
    chunkFileNames: ({ moduleIds, facadeModuleId }) =>
      [...moduleIds, facadeModuleId ?? ""].some(isInGenerator)
        ? "generator/chunks/[name].js"
        : "runtime/chunks/[name].js",
    codeSplitting: {
      groups: LAYERS.map((name) => ({
        name,
        test: (id) => pathOf(id).startsWith(`runtime/${name}/`),
      })),
    },
    minifyInternalExports: false,
    // Editors read the documentation from the declarations.
    comments: { jsdoc: false },
  },
});
fs.chmodSync(manifest.bin.toolpin, 0o755);

const inlined = output
  .flatMap(({ moduleIds = [] }) => moduleIds)
  .flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(pathOf(id))?.[0] ?? []);
fs.writeFileSync(
  "dist/runtime/THIRD-PARTY-LICENSES.txt",
  [...new Set(inlined)].toSorted().map(licenseOf).join("\n\n"),
);

function licenseOf(folder) {
  const { name, version } = JSON.parse(fs.readFileSync(join(folder, "package.json"), "utf8"));
  const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (file === undefined) throw new Error(`${name} cannot be inlined: it has no license file.`);
  return `${name} ${version}\n\n${fs.readFileSync(join(folder, file), "utf8")}`;
}
