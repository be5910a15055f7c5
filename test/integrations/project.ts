import { Scratch } from "../support/scratch.js";

export const PIXEL = "iVBORw0KGgo=";

const ticketV1 = `1: {
  description: "Open a ticket.",
  input: Type.Object({ title: Type.String(), body: Type.String() }),
  output: Type.Object({ id: Type.String() }),
},`;

const ticketV2 = `2: {
  description: "Open a ticket.",
  input: Type.Object({ title: Type.String(), details: Type.String(), tag: Type.Optional(Type.String()) }),
  output: Type.Object({ id: Type.String(), queue: Type.String() }),
  changes: [renamed("body", "details")],
},`;

/** Each call does what its `do` argument says, so one tool covers every kind of result. */
const handlers = `import { ToolError, withContent } from "toolpin";

export const seen = [];
const actions = {
  image: () => withContent({ shown: true }, [
    { type: "image", mimeType: "image/png", data: "${PIXEL}" },
    { type: "resource_link", uri: "file:///report.txt", name: "report" },
  ]),
  list: () => ["a", "b"],
  refuse: () => { throw new ToolError("No such queue.", { hint: "Use it." }); },
  crash: () => { throw new Error("secret"); },
  bigint: () => 1n,
  map: () => ({ rows: [new Map([["a", 1]])] }),
  context: (call) => ({ context: call.context, agent: call.agent }),
  wait: ({ signal }) => new Promise((resolve) => {
    seen.push("waiting");
    signal.addEventListener("abort", () => resolve(seen.push("aborted")));
  }),
  seen: () => ({ seen }),
};
const noting = (tool, handler) => (args, call) => {
  seen.push({ tool, args, version: call.calledAs.version });
  return handler(args, call);
};
export const handlers = {
  ticket: noting("ticket", () => ({ id: "T1", queue: "it" })),
  issue_read: noting("issue_read", (args) => args),
  act: (args, call) => actions[args.do](call),
};
`;

/** One tool with a breaking step in its input and output, one replaced tool, and `act`. */
export async function generateProject(files = {}) {
  const project = new Scratch({
    "handlers.js": handlers,
    "app.js": `export * from "./handlers.js"; export * from "./generated/index.js";`,
    ...files,
  });
  project.tool(
    "ticket",
    `title: "Ticket", annotations: { destructiveHint: false }, _meta: { "example.com/team": "it" },
    unversioned: [1], versions: { ${ticketV1} ${ticketV2} }`,
  );
  project.tool(
    "get_issue",
    `replacedBy: { tool: "issue_read", version: 1, changes: [backfilled("method", "get")] },
    unversioned: [1], versions: { 1: { input: Type.Object({ number: Type.Integer() }) } }`,
  );
  project.tool(
    "issue_read",
    `versions: { 1: { input: Type.Object({ method: Type.String(), number: Type.Integer() }) } }`,
  );
  project.tool(
    "act",
    `versions: {
      1: { input: Type.Object({ do: Type.String() }) },
      2: { input: Type.Object({ do: Type.String(), note: Type.Optional(Type.String()) }) },
    }`,
  );
  await project.must("gen");
  return project;
}

export const oldTicket = { title: "VPN", body: "Down." };
export const newTicket = { title: "VPN", details: "Down." };
