// The files under tables/. The bundler puts each into the chunk of the code that imports it.
declare module "*/machines.json" {
  /** A type with devices that we do not count has a name and no size. */
  type Size = readonly [cpus?: number, memoryMiB?: number, pods?: number, gpus?: number, gpuModel?: string];
  /** By cloud, family and size. A size takes the place of the "#" in its family's name. */
  const generated: { tables: Record<"aws" | "google" | "azure", Record<string, Record<string, Size>>> };
  export default generated;
}

declare module "*.json" {
  const generated: import("../settings/table.js").GeneratedTables;
  export default generated;
}
