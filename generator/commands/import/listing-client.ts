import { createRequire } from "node:module";

const { version }: { version: string } = createRequire(import.meta.url)("toolpin/package.json");

/** What toolpin says of itself to read a list. Servers hide a tool from a client that lacks what it needs. */
export const LISTING_CLIENT = {
  clientInfo: { name: "toolpin", version },
  capabilities: {
    roots: {},
    sampling: {},
    elicitation: { form: {}, url: {} },
    tasks: { requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } },
  },
};
