import { onTestFinished } from "vitest";
import { redisStore } from "../../runtime/integrations/redis.js";
import { bucketOf, type Batch, type Store, type StoreOptions } from "../../runtime/store/store.js";

export function open(url: string, options?: StoreOptions) {
  const store = redisStore(url, options);
  onTestFinished(() => store.close());
  return store;
}

/** One call, counted at `through`. */
export function batch(
  sequence: number,
  { through = Date.now(), ...rest }: Partial<Batch> = {},
): Batch {
  const counts = [{ bucket: bucketOf(through), key: "k", amount: 1 }];
  return { writer: "a", sequence, from: through, through, counts, marks: [], entries: [], ...rest };
}

export const lease = (id: string, expiresAt: number) =>
  ({ kind: "lease", id, text: id, expiresAt }) as const;

export const total = async (store: Store) =>
  (await store.readCounts(0)).reduce((sum, { amount }) => sum + amount, 0);

export const KILL = {
  revision: 1,
  text: JSON.stringify({ table: { search: { 1: { killed: "temporary" } } }, history: [] }),
};
