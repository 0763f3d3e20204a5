import { existsSync, readFileSync } from "node:fs";
import { defineConfig } from "vite";

const gateway = process.env.RIVERLOG_HTTP_URL ?? "http://127.0.0.1:8400";
const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** The built files hold other people's code and fonts, whose licences must travel with them. */
function licences() {
  const notice = (name) => {
    const { version, license } = JSON.parse(read(`../node_modules/${name}/package.json`));
    const file = `../node_modules/${name}/LICENSE`;
    const text = existsSync(new URL(file, import.meta.url)) ? read(file) : "";
    return `${name} ${version}: ${license}\n\n${text}`.trim();
  };
  const { packages } = JSON.parse(read("../package-lock.json"));
  const isOthers = (path) => path.startsWith("node_modules/") && !packages[path].link;
  const shipped = Object.keys(packages).filter((path) => isOthers(path) && !packages[path].dev);
  const notices = shipped.map((path) => notice(path.replace("node_modules/", "")));
  return {
    name: "licences",
    generateBundle() {
      const source = `${notices.join(`\n\n${"-".repeat(72)}\n\n`)}\n`;
      this.emitFile({ type: "asset", fileName: "licences.txt", source });
    },
  };
}

export default defineConfig({
  plugins: [licences()],
  build: {
    outDir: "../services/gateway/riverlog_gateway/static",
    emptyOutDir: true,
    target: ["chrome111", "firefox121", "safari16.4"],
    // The gateway's content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: false,
    reportCompressedSize: false,
  },
  server: {
    // Objects, as a bare address would change the Host header, which the gateway compares with Origin.
    proxy: {
      "^/riverlog\\.v1\\.": { target: gateway },
      "/play": { target: gateway, ws: true },
      "/guest-key": { target: gateway },
    },
  },
});
