// Preloaded with --import: prints the process's peak resident memory, in kilobytes, as it exits.
process.on("exit", () => console.error(process.resourceUsage().maxRSS));
