// The files under tables/. The bundler puts each into the chunk of the code that imports it.
declare module "*.json" {
  const generated: import("../settings/table.js").GeneratedTables;
  export default generated;
}
