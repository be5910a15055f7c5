import { Type } from "@sinclair/typebox";
import { defineTool, renamed } from "toolpin";

const description = "Look up an order.";
const id = Type.String({ description: "As printed on the receipt.", pattern: "^ord_[0-9]{4,12}$" });
const status = Type.Union([Type.Literal("open"), Type.Literal("shipped")]);

export default defineTool({
  name: "get_order",
  annotations: { readOnlyHint: true },
  // Callers from before toolpin use the bare name, in either shape.
  unversioned: [1, 2],
  versions: {
    1: {
      description,
      input: Type.Object({ orderId: id }),
      output: Type.Object({ status }),
    },
    2: {
      description,
      input: Type.Object({
        order_id: id,
        include_items: Type.Optional(
          Type.Union([Type.Boolean(), Type.Null()], {
            description: "Whether to list the items. null follows the account's setting.",
          }),
        ),
      }),
      output: Type.Object({ status, items: Type.Optional(Type.Array(Type.String())) }),
      changes: [renamed("orderId", "order_id")],
    },
  },
});
