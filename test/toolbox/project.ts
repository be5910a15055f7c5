import { Scratch } from "../support/scratch.js";

export const ticketV1 = `1: {
  description: "Open a ticket.",
  input: Type.Object({ title: Type.String(), body: Type.String() }),
  output: Type.Object({ id: Type.String() }),
},`;

export const ticketV2 = `2: {
  description: "Open a ticket.",
  input: Type.Object({
    title: Type.String(),
    details: Type.String(),
    priority: Type.Union([Type.Literal("low"), Type.Literal("medium"), Type.Literal("high")]),
  }),
  output: Type.Object({ id: Type.String(), queue: Type.String() }),
  changes: [renamed("body", "details"), backfilled("priority", "medium")],
},`;

/** A small project with one tool for each kind of history. */
export async function generateProject() {
  const project = new Scratch({
    "definitions/agents.ts": `import { defineAgents } from "toolpin";
export default defineAgents({ support: { ticket: 1, search: 2 }, research: { search: 3 } });`,
  });
  project.tool("ticket", `versions: { ${ticketV1} ${ticketV2} }`);
  project.tool(
    "search",
    `annotations: { readOnlyHint: true },
    versions: {
      1: { input: Type.Object({ q: Type.String() }) },
      2: { input: Type.Object({ q: Type.String(), limit: Type.Optional(Type.Integer({ default: 10 })) }) },
      3: {
        input: Type.Object({ query: Type.String(), limit: Type.Optional(Type.Integer({ default: 10 })) }),
        changes: [renamed("q", "query")],
      },
    }`,
  );
  project.tool(
    "order",
    `unversioned: [1, 2],
    versions: {
      1: { input: Type.Object({ orderId: Type.String() }) },
      2: { input: Type.Object({ order_id: Type.String() }), changes: [renamed("orderId", "order_id")] },
    }`,
  );
  project.tool(
    "get_issue",
    `replacedBy: { tool: "issue_read", version: 1, changes: [backfilled("method", "get")] },
    unversioned: [1],
    versions: { 1: { input: Type.Object({ number: Type.Integer() }) } }`,
  );
  project.tool(
    "issue_read",
    `versions: { 1: { input: Type.Object({ method: Type.String(), number: Type.Integer() }) } }`,
  );
  await project.must("gen");
  return project;
}

export const oldTicket = { name: "ticket_v1", arguments: { title: "VPN", body: "Down." } };
export const newTicket = {
  name: "ticket_v2",
  arguments: { title: "VPN", details: "Down.", priority: "high" },
};

/** A toolbox whose handlers echo their arguments, with a record of what ran and what was said. */
export function recorded(createToolbox, { handlers, ...options } = {}) {
  const seen = [];
  const events = [];
  const echo = (args) => args;
  const all = {
    ticket: () => ({ id: "T1", queue: "it" }),
    search: echo,
    order: echo,
    issue_read: echo,
    ...handlers,
  };
  const recording = Object.entries(all).map(([tool, handler]) => [
    tool,
    (args, call) => {
      seen.push({ tool, args: structuredClone(args), call });
      return handler(args, call);
    },
  ]);
  const toolbox = createToolbox({
    handlers: Object.fromEntries(recording),
    onEvent: (event) => void events.push(event),
    ...options,
  });
  const eventsOf = (type) => events.filter((event) => event.type === type);
  return { toolbox, seen, events, eventsOf };
}

/** A promise to settle by hand. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
