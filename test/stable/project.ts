// One project with a tool for each kind of history, and a toolbox whose handlers report what they got.
import { Scratch } from "../support/scratch.js";

export const text = { type: "string" };
export const integer = { type: "integer" };

/** A name that ends in `?` is optional. */
export function fields(named, more = {}) {
  const names = Object.keys(named);
  return {
    type: "object",
    properties: Object.fromEntries(names.map((name) => [name.replace("?", ""), named[name]])),
    required: names.filter((name) => !name.endsWith("?")),
    ...more,
  };
}

export const open = (named) => fields(named, { additionalProperties: true });

export const version = (input, changes = "", more = "") =>
  `{ input: ${JSON.stringify(input)}, changes: [${changes}], ${more} }`;

/** `adapters` holds each hand-written adapter's source, by the version that it leads to. */
export function writeTool(project, name, { versions, adapters = {}, more = "" }) {
  const numbered = versions.map((one, index) => `${index + 1}: ${one}`);
  const imports = 'import { converted } from "toolpin";';
  project.tool(name, `${more} versions: { ${numbered.join(",\n")} }`, imports);
  for (const [to, source] of Object.entries(adapters)) {
    project.write(`definitions/${name}/adapters/v${to - 1}-to-v${to}.ts`, source);
  }
}

export async function generate(config, tools) {
  const project = new Scratch({ "toolpin.config.json": JSON.stringify(config) });
  for (const [name, tool] of Object.entries(tools)) writeTool(project, name, tool);
  await project.must("gen");
  return project;
}

/** `got` gives what the handler received, or else the failure. */
export function serve({ createToolbox, catalog }, options = {}) {
  let received;
  const handler = (args) => ((received = args), { total: 700, count: 1 });
  const handlers = Object.fromEntries(
    catalog.tools.filter((tool) => !tool.replacedBy).map(({ name }) => [name, handler]),
  );
  const toolbox = createToolbox({ handlers, ...options });
  async function got(name, args, how = {}) {
    const { via = toolbox, scheme, ...beside } = how;
    received = undefined;
    const outcome = await via.dispatch({ name, arguments: args, ...beside }, { scheme });
    return outcome.ok ? received : outcome;
  }
  return { toolbox, got };
}

const total = (named) => `output: ${JSON.stringify(fields(named))}`;
const toCents = "export const upgrade = (args) => ({ ...args, amount: args.amount * 100 });";
const dollars = version(fields({ amount: integer }));
const cents = (untagged) =>
  version(
    fields({ amount: integer }),
    'converted("amount")',
    untagged && `untagged: "${untagged}"`,
  );

export const pay = (untagged = "") => ({
  versions: [dollars, cents(untagged)],
  adapters: { 2: toCents },
});

export const search = {
  versions: [
    version(
      fields({ q: text }),
      "",
      `description: "Search.", ${total({ total: integer, count: integer })}`,
    ),
    version(
      fields({ q: text }),
      "",
      `description: "Search the docs.", ${total({ total: integer, count: integer })}`,
    ),
    version(
      fields({ query: text }),
      'renamed("q", "query")',
      total({ total: integer, count: integer }),
    ),
    version(
      fields({ query: text, "limit?": integer }),
      "",
      total({ total: integer, count: integer }),
    ),
  ],
};

const card = (name) => fields({ kind: { const: "card" }, [name]: text, "note?": text });
const bank = fields({ kind: { const: "bank" }, iban: text });
const note = (description) => version(open({ body: text }), "", `description: "${description}"`);

export const TOOLS = {
  search,
  report: {
    versions: [
      version(fields({}), "", total({ sum: integer, "count?": integer })),
      version(fields({}), "", total({ sum: integer, count: integer })),
      version(
        fields({}),
        'renamed("sum", "total", { side: "output" })',
        total({ total: integer, count: integer }),
      ),
    ],
  },
  note: { versions: [note("Add a note."), note("Add one note.")] },
  pay: pay("refused"),
  tip: pay("older"),
  // The step that renames an optional field changes no meaning of its own.
  rent: {
    versions: [
      version(fields({ amount: integer, "memo?": text })),
      version(
        fields({ amount: integer, "memo?": text }),
        'converted("amount")',
        'untagged: "older"',
      ),
      version(
        fields({ amount: integer, "why?": text }),
        'renamed("memo", "why")',
        'untagged: "refused"',
      ),
    ],
    adapters: { 2: toCents },
  },
  wipe: {
    versions: [
      version(open({ path: text, "dry?": { type: "boolean" } })),
      version(open({ path: text, "preview?": { type: "boolean" } }), 'renamed("dry", "preview")'),
    ],
  },
  charge: {
    versions: [
      version({ anyOf: [card("pan"), bank] }),
      version({ anyOf: [card("number"), bank] }, 'renamed("pan", "number")'),
    ],
  },
  label: {
    versions: [
      version(fields({ id: text, name: text })),
      version(fields({ key: text, name: text }), 'renamed("id", "key")'),
      version(fields({ key: text, title: text }), 'renamed("name", "title", { alias: true })'),
    ],
  },
  migrate: {
    versions: [
      version(fields({ schema_version: integer, db: text })),
      version(fields({ schema_version: integer, database: text }), 'renamed("db", "database")'),
    ],
  },
  imported: {
    more: "unversioned: [2],",
    versions: [
      version(fields({ a: text })),
      version(fields({ b: text }), 'renamed("a", "b")'),
      version(fields({ c: text }), 'renamed("b", "c")'),
    ],
  },
  imported_cents: { ...pay(), more: "unversioned: [2]," },
  order: {
    more: "unversioned: [1, 2],",
    versions: [
      version(fields({ orderId: text })),
      version(fields({ order_id: text }), 'renamed("orderId", "order_id")'),
      version(fields({ id: text }), 'renamed("order_id", "id")'),
    ],
  },
  find: {
    more: 'replacedBy: { tool: "search", version: 3, changes: [renamed("words", "query")] },',
    versions: [version(fields({ words: text }), "", total({ total: integer, count: integer }))],
  },
};
