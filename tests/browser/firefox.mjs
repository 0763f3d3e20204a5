/** The system's own Firefox, driven over WebDriver BiDi. Playwright needs a build of its own. */

import { once } from "node:events";
import { createServer } from "node:net";
import puppeteer from "puppeteer-core";

const PATIENCE_MS = 45_000;

/** Gives `visit` a page in a fresh profile, which can reach no host but this one. */
export async function inFirefox(executablePath, visit) {
  const deadEnd = createServer((socket) => socket.destroy()).unref();
  await once(deadEnd.listen(0, "127.0.0.1"), "listening");
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    timeout: PATIENCE_MS,
    defaultViewport: { width: 1280, height: 800 },
    extraPrefsFirefox: {
      ...cutOff(deadEnd.address().port),
      "intl.accept_languages": "en-US",
      "ui.prefersReducedMotion": 1,
    },
  });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    return await visit(page);
  } finally {
    await browser.close();
  }
}

/** Firefox has more errands than switches, so all go to a proxy that hangs up. Loopback does not. */
function cutOff(proxyPort) {
  return {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.http_port": proxyPort,
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.ssl_port": proxyPort,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
    "network.dns.disabled": true,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": false,
    "dom.push.connection.enabled": false,
  };
}
