import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { compare, interleave, row, worker } from "./measure.js";
import { callText, inputSchema, repository, runnableProject, write } from "./project.js";
import { zodProject } from "./zod-project.js";

const TOOLS = 200;
let root;
const project = () => (root ??= runnableProject(TOOLS));

export function calls() {
  const cases = [
    [`A call of ${callText(0, 5).length} bytes, newest version`, 1, 5],
    ["The same through three generated adapters", 1, 2],
    [`Three adapters, rotating over ${TOOLS} tools`, TOOLS, 2],
  ];
  const schemes = { suffix: "`suffix`", stable: "`stable` with a tag" };
  for (const [work, tools, version] of cases) {
    for (const [scheme, label] of Object.entries(schemes)) {
      const times = worker("calls", project(), tools, version, scheme);
      row(`${work}, under ${label}`, compare(times.toolpin, times.baseline, "µs"));
    }
  }
  zodCalls();
}

function zodCalls() {
  const zod = zodProject();
  const tools = { plain: "A Zod tool", refined: "A Zod tool with a refinement" };
  for (const [tool, work] of Object.entries(tools)) {
    const { toolpin, ai, mcp } = worker("zod", zod, tool, "call");
    row(`${work}, against the AI SDK's parse and call`, compare(toolpin, ai, "µs"));
    row(`${work}, against the MCP SDK's parse and call`, compare(toolpin, mcp, "µs"));
    const served = worker("zod", zod, tool, "request");
    row(
      `${work}, as an MCP request: \`serve\` against \`registerTool\``,
      compare(served.toolpin, served.mcp, "µs"),
    );
  }
}

export function peers() {
  const [newest, adapted] = [5, 2].map((version) =>
    worker("calls", project(), 1, version, "suffix", "peers"),
  );
  row("verzod against toolpin, newest version", compare(newest.verzod, newest.toolpin, "µs"));
  row("verzod against toolpin, three adapters", compare(adapted.verzod, adapted.toolpin, "µs"));
  row("LangChain's `invoke` against toolpin", compare(newest.langchain, newest.toolpin, "µs"));
}

export async function startup() {
  const schemas = Array.from({ length: TOOLS * 5 }, (_, index) =>
    inputSchema(project(), Math.floor(index / 5), (index % 5) + 1),
  );
  write(project(), "schemas.json", JSON.stringify(schemas));
  const stable = runnableProject(TOOLS, "stable");
  const text = callText(0, 5);
  const tagged = JSON.stringify({ schema_version: 5, ...JSON.parse(text) });
  const start =
    (...args) =>
    () =>
      worker("start-up", ...args);
  const times = await interleave(
    {
      eager: start(project(), "eager", text),
      stable: start(stable, "out/index.js", tagged, "tool0"),
      suffix: start(project(), "out/index.js", text, "tool0_v5"),
      bundled: start(project(), "bundle.js", text, "tool0_v5"),
    },
    7,
  );
  row(
    "Import to first answer, 1,000 schemas, not bundled, under `stable`",
    compare(times.stable, times.eager, "s"),
  );
  row("The same under `suffix`", compare(times.suffix, times.eager, "s"));
  row("The same under `suffix`, bundled", compare(times.bundled, times.eager, "s"));
}

export function memory() {
  const heap = worker("memory", project());
  row(
    "Heap after ten million calls and 100,000 runs, against after a tenth",
    compare([heap.at(-1)], [heap[0]], "MB"),
  );
}

export function size() {
  const contents =
    'export * from "toolpin/internal"; export { refuse, ToolError, ToolpinError } from "toolpin";';
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: repository },
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
  });
  const kilobytes = (bytes) => `${Math.round(bytes.length / 1000)} kB`;
  const [{ contents: code }] = outputFiles;
  console.log(
    `| The runtime with its dependencies, minified | | ${kilobytes(code)}; ${kilobytes(gzipSync(code))} gzipped | |`,
  );
}
