// Preloaded for one extra run of a Node program, to report its peak memory in MB.
process.on("exit", () => require("node:fs").writeSync(3, String(Math.round(process.resourceUsage().maxRSS / 1024))));
