import type { Handlers } from "../generated/index.js";

let tickets = 0;

/** Each handler knows only its tool's newest version. These print what they are given. */
export const handlers: Handlers = {
  create_ticket: (args) => {
    show(args);
    tickets += 1;
    return { id: `T-${tickets}` };
  },
  get_order: (args) => {
    show(args);
    return { status: "shipped", items: args.include_items === false ? undefined : ["Desk lamp"] };
  },
  search_docs: (args) => {
    show(args);
    return [`/docs/${args.filter?.product ?? "all"}?q=${args.query}`];
  },
  send_invoice: (args) => {
    show(args);
    return `Billed ${args.amount} cents.`;
  },
};

function show(args: object): void {
  console.log(`  handler gets ${JSON.stringify(args)}`);
}
