// Headless Chromium, in which a page fails on anything that it logs or requests.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export async function withPage(browser, file, options, visit) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(10_000);
  const address = pathToFileURL(file).href;
  const complaints = [];
  page.on("console", (message) => complaints.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => complaints.push(`error: ${error.stack}`));
  page.on("request", (request) => request.url() === address || complaints.push(`request: ${request.url()}`));
  try {
    await page.goto(address);
    await visit(page);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}
