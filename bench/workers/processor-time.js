// Preloaded into a command, to report the seconds of processor time that it used.
process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  process.stderr.write(String((user + system) / 1e6));
});
