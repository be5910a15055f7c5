import { beforeAll, describe, expect, test } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { promptScanner } from "../../generator/commands/check/prompts/scan.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { loadConfig } from "../../generator/load/config.js";
import { loadAndPlan } from "../../generator/plan/planned-project.js";
import { Scratch } from "../support/scratch.js";

const fields = (names: string, more = "") =>
  `Type.Object({ ${names
    .split(" ")
    .map((name) => `${name}: Type.String()`)
    .join()}, ${more} })`;
const one = (names: string) => `versions: { 1: { input: ${fields(names)} } }`;
const nested = (parent: string, child: string, id: string) =>
  `${parent}: ${fields(child)}, tags: Type.Array(${fields(id)})`;

function tools(settings = {}) {
  return new Scratch({ "toolpin.config.json": JSON.stringify({ scheme: "stable", ...settings }) })
    .tool("search", `removed: "Use find_docs.", ${one("text")}`)
    .tool("notes", one("q"))
    .tool(
      "find_docs",
      `versions: {
        1: { input: ${fields("q", nested("filter", "lang", "id"))} },
        2: { input: ${fields("text", nested("filter", "language", "key"))},
             changes: [renamed("q", "text"), renamed("filter.lang", "filter.language"), renamed("tags[].id", "tags[].key")] },
        3: { input: ${fields("query", nested("where", "language", "key"))},
             changes: [renamed("text", "query"), renamed("filter", "where")] },
      }`,
    )
    .tool(
      "get_issue",
      `${one("number")}, replacedBy: { tool: "issue_read", version: 1,
        changes: [renamed("number", "issue"), backfilled("method", "get_issue")] }`,
    )
    .tool(
      "issue_read",
      `versions: { 1: { input: ${fields("issue", `method: Type.Union([Type.Literal("get_issue"), Type.Literal("comments")])`)} } }`,
    )
    .tool("fetch_issue", `${one("number")}, replacedBy: { tool: "get_issue", version: 1 }`);
}

async function scannerOf(scratch: Scratch) {
  const { project, plan } = await loadAndPlan(scratch.root, {});
  return ({ scheme = project.config.scheme, agents = {}, servers = [], routing = {} } = {}) => {
    const config = { ...project.config, scheme, prompts: { ...project.config.prompts, servers } };
    return promptScanner({ ...project, config, agents, routing }, plan, 0);
  };
}

let scanner;
beforeAll(async () => void (scanner = await scannerOf(tools())));
const words = (text: string, options = {}) =>
  scanner(options)(text)
    .map(({ word }) => word)
    .join(" ");
const remedies = (text: string, options = {}) => scanner(options)(text).map(({ remedy }) => remedy);

describe("names", () => {
  test.each([
    "First fetch_issue.",
    "_fetch_issue_ it",
    "then fetch\\_issue it",
    "使用fetch_issue工具",
    "mcp__my_server__fetch_issue",
    "Use github.fetch_issue, then stop",
    "Use github:fetch_issue: it reads",
    "tools: ['github/fetch_issue']",
    "Use fetch_issue/find_docs/notes here",
    'const prompt = "Steps:\\nfetch_issue first";',
  ])("a replaced tool is found in %j", (text) => expect(words(text)).toBe("fetch_issue"));

  test.each([
    "Use `search` first.",
    "Use the search tool first.",
    'Use the "search" tool first.',
    'Run search("cats") first.',
    "Allow mcp__docs__search here",
    "Use `docs.search` first.",
    "Call docs:search first.",
    "const prompt = `Use \\`search\\` first.`;",
    "---\nname: search\nallowed-tools: Read, search, Bash(git search:*)\n---\nNow search it.",
    "---\nallowed-tools: Read search\n---\nNow search it.",
    "---\ntools:\n  - Read\n  - search\ntags:\n  - search\n---",
    '{ "keywords": ["search"], "permissions": { "allow": ["Bash(ls [a-z])",\n "search"] } }',
    'const allowedTools: string[] = ["notes", "search"];',
    '["notes", "search"]',
    "# allowed\nnotes\nsearch\n",
    "## Tools\n\n- **search**: finds pages\n- notes: lets you search notes",
    '{ "name": "search", "arguments": { "text": "search" } }',
    "tool: search\nwhy: to search",
  ])("a tool with an English name is found once in %j", (text) =>
    expect(words(text)).toBe("search"),
  );

  test.each([
    "Search the web, then search again. Refine your search.",
    "Use search terms that are short, or a search tool of your own.",
    "Repeat the search(es) (search (again)).",
    "Tools: use them to search, then answer.",
    "You can:\n- search\n- read",
    'Say "search" to start. Set the `search` parameter.',
    "const at = text.search(/x/) + url.search; function search(a) {}",
    "See https://example.com/fetch_issue, src/tools/fetch_issue and fetch_issue.ts",
    "Not prefetch_issue, fetch_issues, fetch_issue_list, re-fetch_issue or éfetch_issue",
    'issue_read({ method: "get_issue", issue: "1" })',
    "To read it, use `get_issue` as the method.",
    "The issue's number. Required for 'get_issue' and `get_issue`.",
    "`tools/search` and `handler.search` take a request.",
  ])("nothing is found in %j", (text) => expect(words(text)).toBe(""));

  test("the remedy follows replacements to a listed name", () => {
    expect(remedies("Use get_issue, fetch_issue or `search`.")).toEqual([
      'Write issue_read (with method: "get_issue").',
      "Write issue_read.",
      "Take the name out. Its callers are told: Use find_docs.",
    ]);
    expect(remedies("Use fetch_issue_v1.", { scheme: "suffix" })).toEqual(["Write issue_read_v1."]);
  });

  test.each([
    ["stable", "find_docs_v1 find_docs_v2 find_docs_v3 find_docs_v9"],
    ["tagged", "find_docs_v1 find_docs_v2 find_docs_v3 find_docs_v9"],
    ["plain", "find_docs_v1 find_docs_v2 find_docs_v3 find_docs_v9"],
    ["suffix", "find_docs_v1 find_docs_v2 find_docs_v9"],
    ["major", "find_docs_v1 find_docs_v2 find_docs_v9"],
  ])("versioned names under %s", (scheme, expected) => {
    const text = "find_docs, find_docs_v1, find_docs_v2, find_docs_v3, find_docs_v9, other_v1";
    expect(words(text, { scheme })).toBe(expected);
  });

  test("a host's rule needs the listed name", () =>
    expect(remedies("mcp__docs__notes", { scheme: "suffix" })).toEqual(["Write notes_v1."]));

  test("agents' lists and routing count", () => {
    const agents = { support: { find_docs: 2, fetch_issue: 1 } };
    expect(
      remedies("find_docs_v1, find_docs_v2, fetch_issue_v1", { scheme: "suffix", agents }),
    ).toEqual(['Write find_docs_v3 or find_docs_v2 (for "support").']);
    const routing = { find_docs: { 3: { status: "shadow" } } };
    expect(words("find_docs_v2, find_docs_v3", { scheme: "suffix", routing })).toBe("find_docs_v3");
  });

  test("a replaced tool is right while it is listed in its successor's place", () => {
    const routing = { issue_read: { 1: { status: "shadow" } } };
    expect(remedies("Use get_issue, fetch_issue, issue_read", { routing })).toEqual([
      "Write get_issue.",
    ]);
  });

  test("another server's tools are left alone once the project's are named", () => {
    const text = "mcp__slack__search, gitlab.fetch_issue, then docs.search";
    expect(scanner({ servers: ["docs"] })(text)).toMatchObject([{ word: "search", column: 51 }]);
  });
});

describe("fields", () => {
  test.each([
    'find_docs(q="a, text=b")',
    "find_docs({ q: 'it', where: { language: other({ lang: 1 }) } })",
    "find_docs(q, where?)",
    'mcp__docs__find_docs(q: "a")',
    'callTool("find_docs", { q })',
    '{"name": "find_docs", "arguments": {"q": "say \\"text\\": 1", ...}}',
    '{"name": "find_docs", "arguments": "{\\"q\\": \\"a\\"}"}',
    '[{"input": {"q": 1}, "name": "find_docs"}, {"input": {"q": 1}, "name": "notes"}]',
    'const p = "{\\"tool\\": \\"find_docs\\", \\"args\\": {\\"q\\": 1}}";',
    'const p = "tool: find_docs\\nargs:\\n  q: 1";',
    'Call `find_docs` with `{"q": "a"}`.',
    'Call find_docs like this:\n\n```json\n{\n  "q": "a"\n}\n```',
    "Call find_docs with:\n```yaml\nq: a\n```\ntext: b",
    "- tool: find_docs\n  args:\n    q: |\n      text: a\n- tool: notes\n  args:\n    q: a",
    "- args: { q: 1 }\n  tool: notes\n- args:\n    q: a\n  tool: find_docs",
    "find_docs:\n  q: a\nnotes:\n  q: a",
    'Action: find_docs\nAction Input: {"q": "a"}',
    "find_docs(query=notes(q=1), q=2)",
  ])("an old name is found once in %j", (text) => {
    expect(words(text)).toBe("q");
    expect(words(text.replaceAll("\n", "\r\n"))).toBe("q");
  });

  test.each([
    'find_docs(query="q", where={"q": 1}) and notes(q="a")',
    'Use find_docs or notes: {"q": 1}',
    'find_docs returns {"text": "a"}',
    'find_docs: {"text": "a", "score": 1}',
    '{"name": "find_docs"}, {"name": "theirs", "arguments": {"q": 1}}',
    "name: theirs\nargs:\n  q: 1\nname: find_docs",
    "Use find_docs (q: is short for question).",
    "find_docs(query=${q})",
  ])("nothing is found in %j", (text) => expect(words(text)).toBe(""));

  test.each([
    "find_docs({ text: 1, filter: { lang: 1 }, tags: [{ key: 1 }, { id: 2 }] })",
    "tool: find_docs\nargs:\n  text: 1\n  filter:\n    lang: 1\n  tags:\n  - key: 1\n  - id: 2",
  ])("nested fields and chains of renames in %j", (text) =>
    expect(remedies(text)).toEqual(
      ["query", "where", "where.language", "tags[].key"].map((path) => `Write "${path}".`),
    ),
  );

  test("a rename into a replacement counts under both names", () =>
    expect(words("fetch_issue(number=1); issue_read(number=1)")).toBe("fetch_issue number number"));

  test("a field that an agent is still shown is right", () =>
    expect(words("find_docs(q=1, text=2)", { agents: { old: { find_docs: 2 } } })).toBe("q"));

  test("an alias and a name that is current again are right, and a split names every part", async () => {
    const step = (to: string, change: string) => `{ input: ${fields(to)}, changes: [${change}] }`;
    const scratch = new Scratch({ "toolpin.config.json": '{ "scheme": "plain" }' })
      .tool(
        "back",
        `versions: { 1: ${step("a", "")}, 2: ${step("b", 'renamed("a", "b")')}, 3: ${step("a", 'renamed("b", "a")')} }`,
      )
      .tool(
        "both",
        `versions: { 1: ${step("a", "")}, 2: ${step("b", 'renamed("a", "b", { alias: true })')} }`,
      )
      .tool(
        "do_all",
        `${one("a")}, replacedBy: { tool: "back", version: 3, splitsInto: { both: 2 } }`,
      );
    expect((await scannerOf(scratch))()("back(a=1) both(a=1) back(b=1) do_all")).toMatchObject([
      { word: "b", remedy: 'Write "a".' },
      { word: "do_all", remedy: "Write back or both." },
    ]);
  });
});

test("a comment keeps its own line or the next", () => {
  const text = `fetch_issue <!-- toolpin-ignore -->
    fetch_issue // toolpin-ignore-next-line
    find_docs(q=1)
    fetch_issue`;
  expect(scanner()(text).map(({ line }) => line)).toEqual([2, 4]);
});

test("brackets that never close hide no later example", () =>
  expect(words(`${"notes(".repeat(5000)}\n\nThen find_docs(q=1)`)).toBe("q"));

describe("check", () => {
  test("reads the files of the settings, however they were saved", async () => {
    const prompts = ["prompts", ".claude/**/*.json", "!prompts/old/**", "skills/*.md"];
    const project = tools({ prompts, promptExceptions: { "./.claude/a.json": ["search"] } });
    const text = "# Help\n\nUse fetch_issue, then\n  find_docs(q=1)\n";
    project.write("prompts/bom.md", `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    project.write("prompts/cr.md", text.replaceAll("\n", "\r"));
    project.write("prompts/old/notes.md", text);
    project.write(".claude/a.json", '{ "deny": ["search", "find_docs_v1"] }');
    await generate(project.root);
    const { code, stdout } = await project.cli("check", "--allow-drafts", "--json");
    expect(code).toBe(1);
    expect(
      JSON.parse(stdout).problems.map((p) => `${p.file}:${p.line}:${p.column} ${p.code}`),
    ).toEqual([
      "toolpin.config.json:1:79 prompts-unmatched",
      ".claude/a.json:1:23 prompt-name-unlisted",
      "prompts/bom.md:3:5 prompt-tool-replaced",
      "prompts/bom.md:4:13 prompt-field-renamed",
      "prompts/cr.md:3:5 prompt-tool-replaced",
      "prompts/cr.md:4:13 prompt-field-renamed",
    ]);
  });

  test("leaves toolpin's own files alone, and goes on past one that it cannot read", async () => {
    const project = tools({ prompts: ["**/*"], promptExceptions: { "x.md": ["fetch_issue"] } });
    project.write("a.md", Buffer.from("\uFEFFfetch_issue", "utf16le"));
    project.write("b.md", "Use `search`.");
    await generate(project.root);
    expect((await check(project.root, { allowDrafts: true })).problems).toMatchObject([
      { file: "a.md", code: "file-unreadable" },
      { file: "b.md", code: "prompt-tool-removed" },
    ]);
  });

  test("a file's own path needs no escapes", async () => {
    const file = "app/(chat)/[id]/prompt.ts";
    const project = tools({ prompts: [file] });
    project.write(file, 'export default "Use fetch_issue.";');
    const { problems } = await check(project.root);
    expect(problems.filter(({ code }) => code.startsWith("prompt"))).toMatchObject([{ file }]);
  });

  test.each([
    { prompts: "a.md" },
    { prompts: [""] },
    { prompts: ["!a.md"] },
    { promptServers: [1] },
    { promptExceptions: ["a"] },
    { promptExceptions: { "a.md": "a" } },
  ])("refuses the settings %j", (settings) => {
    const { root } = new Scratch({ "toolpin.config.json": JSON.stringify(settings) });
    expect(() => loadConfig(root)).toThrow(`"${Object.keys(settings)[0]}"`);
  });
});

test("a renamed field that was converted needs a new value too", async () => {
  const scratch = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' }).tool(
    "pay_bill",
    `versions: {
      1: { input: ${fields("amount to")} },
      2: { input: ${fields("cents payee")},
           changes: [renamed("amount", "cents"), converted("cents"), renamed("to", "payee")] },
      3: { input: ${fields("total payee")}, changes: [renamed("cents", "total")] },
    }`,
    'import { converted } from "toolpin";',
  );
  const found = (await scannerOf(scratch))()('pay_bill(amount="5", to="a")');
  expect(found.map(({ remedy }) => remedy)).toEqual([
    'Write "total", and convert the value: it has changed its meaning too.',
    'Write "payee".',
  ]);
});
