import { NOTEBOOK_EXTENSION, PYTHON_EXTENSIONS } from "../../syntax/file-types.js";
import type { Carrier } from "../reader.js";
import { isDatabricksSource, mayRunCommands } from "./detect.js";

export const PYTHON_CARRIERS: readonly Carrier[] = [
  {
    formats: PYTHON_EXTENSIONS,
    prose: "python",
    yields: ["program", "script"],
    holdsCommands: ({ file }) => mayRunCommands(file.text) || isDatabricksSource(file.text),
    embeds: ({ file, format }) => PYTHON_EXTENSIONS.includes(format) && file.text.includes("import "),
    load: async () => (await import("../python.js")).extract,
  },
  {
    formats: [NOTEBOOK_EXTENSION],
    yields: ["program", "script"],
    embeds: ({ file }) =>
      /%%(configure|(write)?file|scala)\b/.test(file.text) ||
      (file.cells && file.text.includes("import ")) ||
      file.cells?.[0]?.language === "scala",
    load: async () => (await import("../notebook/extract.js")).extract,
  },
];
