import type { SendInvoiceV1ToV2 } from "../../../generated/send_invoice/types.js";

export const upgrade: SendInvoiceV1ToV2 = (args) => ({
  customer: args.customer,
  // 19.99 * 100 is 1998.9999999999998. v1 allows only whole cents, so rounding loses nothing.
  amount: Math.round(args.amount * 100),
});
