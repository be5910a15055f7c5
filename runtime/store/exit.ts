// Work for the moment when a Node process has nothing left to do. Other hosts have no such moment.

type Host = { process?: { once?(event: "beforeExit", listener: () => void): unknown } };

const waiting = new Set<() => void>();
/** One listener serves every toolbox, since Node warns about more than ten. */
let isListening = false;

/** Runs `work` once, unless the process is killed or calls `exit`. Returns what cancels it. */
export function beforeExit(work: () => void): () => void {
  const host: Host = globalThis;
  if (!isListening) host.process?.once?.("beforeExit", runWaiting);
  isListening = true;
  waiting.add(work);
  return () => void waiting.delete(work);
}

function runWaiting(): void {
  const due = [...waiting];
  waiting.clear();
  isListening = false;
  for (const work of due) work();
}
