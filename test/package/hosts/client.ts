/** Sends the same requests to app.ts on every host, and prints the answers as one line of JSON. */
export async function printAnswers(app) {
  const post = async (path, body) => {
    const headers = { "content-type": "application/json" };
    const init = { method: "POST", headers, body: JSON.stringify(body) };
    return (await app.fetch(new Request(`http://127.0.0.1${path}`, init))).json();
  };
  const old = { name: "create_ticket_v1", arguments: { title: "VPN", body: "Down" } };
  const invoice = (customer) => ({
    name: "send_invoice_v1",
    arguments: { customer, amount: 19.99 },
  });
  const use = { type: "tool_use", id: "a", name: old.name, input: old.arguments };
  const answers = {
    derived: await post("/", old),
    handWritten: await post("/", invoice("a@example.com")),
    badFormat: await post("/", invoice("nobody")),
    misspelt: await post("/", { name: "get_order_v1", arguments: { orderID: "ord_1" } }),
    killed: await post("/", { name: "search_docs_v1", arguments: { query: "a" } }),
    listed: await (await app.fetch(new Request("http://127.0.0.1/?format=anthropic"))).json(),
    resumed: await post("/store", old),
    upgraded: await post("/upgrade", [{ role: "assistant", content: [use] }]),
  };
  console.log(JSON.stringify(answers));
}
