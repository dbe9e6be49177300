declare module "*-wasm.js" {
  /** WebAssembly, gzipped and then in base64. */
  const packed: string;
  export default packed;
}
