// npm run demo: calls in old versions reach handlers that know only the newest.
import { createToolbox } from "../generated/index.js";
import { handlers } from "./handlers.js";

const toolbox = createToolbox({ handlers });

// As if this run had started before any of the tools changed.
const run = await toolbox.start({
  pins: { create_ticket: 1, get_order: 1, search_docs: 1, send_invoice: 1 },
});

const calls = [
  { name: "create_ticket_v1", arguments: '{"title":"VPN is down","body":"Since 09:00."}' },
  { name: "search_docs_v1", arguments: '{"query":"refund","filter":"product:billing tag:eu"}' },
  { name: "send_invoice_v1", arguments: '{"customer":"accounts@example.com","amount":19.99}' },
  { name: "get_order_v1", arguments: '{"orderId":"ord_1042"}' },
  { name: "get_order_v1", arguments: '{"orderID":"ord_1042"}' },
];

for (const call of calls) {
  console.log(`\n${call.name} ${call.arguments}`);
  const answer = await run.dispatch(call);
  if (answer.ok) {
    console.log(`  caller gets  ${JSON.stringify(answer.result)}`);
    for (const { message } of answer.warnings ?? []) console.log(`  warning      ${message}`);
  } else {
    console.log(`  refused      ${answer.message} ${answer.hint}`);
  }
}

await run.end();
