// For --import. Writes the process's processor time to stderr on SIGUSR2, and its memory after a
// full collection on SIGURG.
const report = (usage) => console.error(`usage ${JSON.stringify(usage)}`);

process.on("SIGUSR2", () => {
  const { user, system } = process.cpuUsage();
  report(user + system);
});

process.on("SIGURG", () => {
  globalThis.gc();
  report(process.memoryUsage());
});
