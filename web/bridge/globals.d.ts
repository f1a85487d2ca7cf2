/** The loader in Go's wasm_exec.js. */
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Set by wasm/main.go. Each function returns JSON. */
declare const signoff: {
  exportPolicy(text: string): string;
  previewImport(text: string): string;
};
