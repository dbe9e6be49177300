/** Data flows one way: each folder of src/ may import only the folders listed for it. */
const LAYERS = {
  model: [],
  value: ["model"],
  syntax: ["model", "value"],
  settings: ["model", "value", "syntax"],
  workspace: ["model", "value", "syntax"],
  carriers: ["model", "value", "syntax"],
  formats: ["model", "value", "syntax", "settings", "carriers"],
  sizes: ["model", "syntax", "carriers"],
  hosts: ["model", "value", "syntax", "settings", "carriers", "formats", "sizes"],
  launchers: ["model", "value", "syntax", "carriers", "hosts"],
  engines: ["model", "value", "syntax", "settings", "carriers", "formats", "hosts", "launchers"],
  scope: ["model"],
  placement: ["model"],
  rules: ["model", "value", "syntax", "carriers", "formats", "scope", "placement"],
  report: ["model"],
  run: [
    "model",
    "value",
    "syntax",
    "workspace",
    "carriers",
    "formats",
    "sizes",
    "hosts",
    "launchers",
    "engines",
    "scope",
    "placement",
    "rules",
    "report",
  ],
  lsp: ["model", "value", "syntax", "workspace", "run", "report"],
  cli: ["model", "workspace", "carriers", "engines", "run", "report", "lsp"],
};

const layers = Object.entries(LAYERS).map(([layer, allowed]) => ({
  name: `layer-${layer}`,
  from: { path: `^src/${layer}/` },
  to: { path: "^src/", pathNot: `^src/(${[layer, "generated", ...allowed].join("|")})/` },
}));

const RULE_FILE = "^src/(.+/rules|rules/(file|cluster))/";

module.exports = {
  forbidden: [
    ...layers,
    {
      name: "engines-stand-apart",
      from: { path: "^src/engines/([^/]+)/" },
      to: { path: "^src/engines/(?!$1/)[^/]+/" },
    },
    {
      name: "readers-call-no-rule",
      from: { pathNot: RULE_FILE },
      to: { path: RULE_FILE, pathNot: "/index\\.ts$" },
    },
    { name: "no-cycle", from: {}, to: { circular: true } },
  ].map((rule) => ({ ...rule, severity: "error" })),
  options: { includeOnly: "^src/", exclude: "^src/generated/.*\\.js$", tsPreCompilationDeps: true },
};
