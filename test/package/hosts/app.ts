// An application of the example project, with only what every host has. It does all that it can at
// global scope, where workerd allows no timer, no randomness and no I/O.
import { memoryStore } from "toolpin";
import { createHandler } from "toolpin/http";
import { onListChange } from "toolpin/mcp";
import { upgradeConversation } from "toolpin/replay";
import { catalog, createToolbox } from "../../../generated/index.js";

const echo = (args) => args;
const handlers = {
  create_ticket: ({ details }) => ({ id: details }),
  get_order: echo,
  search_docs: echo,
  send_invoice: echo,
};
const overrides = { search_docs: { 1: { killed: "temporary" } } };

// Nobody closes these two, so their timers must let the process end.
const polled = createToolbox({ handlers, routing: { load: async () => overrides } });
const fixed = createToolbox({
  handlers,
  routing: { get_order: { 1: { sunset_at: "2999-01-01T00:00:00Z" } } },
});
for (const toolbox of [polled, fixed]) onListChange(toolbox, () => {});

const store = memoryStore();
const serve = createHandler(polled);

async function resumeThroughStore(call) {
  const storeTiming = { flushIntervalMs: 0, pollIntervalMs: 0 };
  const [first, second] = [1, 2].map(() => createToolbox({ handlers, store, storeTiming }));
  const started = await first.start({ pins: { create_ticket: 1 } });
  const resumed = await second.resume(started.bundleId);
  const answer = await resumed.dispatch(call);
  return { ...answer, closed: [await first.close(), await second.close()] };
}

export default {
  async fetch(request) {
    switch (new URL(request.url).pathname) {
      case "/store":
        return Response.json(await resumeThroughStore(await request.json()));
      case "/upgrade":
        return Response.json(upgradeConversation(catalog, await request.json()));
      default:
        return serve(request);
    }
  },
};
