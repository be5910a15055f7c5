import { Type } from "@sinclair/typebox";
import { defineTool } from "toolpin";

const description = "Send an invoice to a customer.";
const customer = Type.String({ description: "The customer's address.", format: "email" });

export default defineTool({
  name: "send_invoice",
  versions: {
    1: {
      description,
      input: Type.Object({
        customer,
        amount: Type.Number({
          description: "In dollars.",
          minimum: 0.01,
          maximum: 1_000_000,
          multipleOf: 0.01,
        }),
      }),
      examples: [{ customer: "accounts@example.com", amount: 19.99 }],
    },
    2: {
      description,
      input: Type.Object({
        customer,
        amount: Type.Integer({ description: "In cents.", minimum: 1, maximum: 100_000_000 }),
      }),
      // 20 is valid in both versions and means something else in each.
      impact: "breaking",
    },
  },
});
