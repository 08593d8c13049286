import { defineConfig } from "rolldown";

// Bundled because every thread loads the code anew, and a few files load far sooner than a hundred.
export default defineConfig({
  input: { index: "src/index.ts", cli: "src/cli/main.ts", worker: "src/worker.ts" },
  platform: "node",
  external: /^[@a-z][^:\\]*$/,
  output: { dir: "dist", chunkFileNames: "[name]-[hash].js", cleanDir: true },
});
