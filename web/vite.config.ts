import tailwind from "@tailwindcss/vite";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [tailwind()],
  logLevel: "warn",
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The Content Security Policy takes no font from a data: address.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 900,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    // Libraries mark files "use client" for server rendering, which this app does not do.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
