// Uses a report's page in Chromium as a reader would. The test `reports` makes the page: one new
// finding whose input is markup, and 9,999 that are still open.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: quiet });
try {
  const page = await browser.newPage();
  const surprises = [];
  page.on("dialog", (dialog) => surprises.push(dialog.message()));
  page.on("pageerror", (error) => surprises.push(error.message));
  page.on("request", (request) => request.isNavigationRequest() || surprises.push(request.url()));
  await page.goto(pathToFileURL(process.argv[2]).href);

  const rows = page.locator("tr.finding");
  const text = (locator) => locator.first().innerText();
  assert.equal(await text(page.locator("h1")), "1 new, 9,999 still open");
  assert.equal(await rows.count(), 100);
  assert.match(await text(rows), /^new/);

  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  assert.match(await text(page.locator(".detail")), /<img src=x onerror=alert\(1\)>[^]*to replay it/);
  assert.equal(await page.locator("img, b:text('loud'), i").count(), 0);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(".detail a")]);
  assert.match(download.suggestedFilename(), /^[0-9a-f]{8}\.bin$/);

  await page.getByRole("button", { name: "hits" }).press("Enter");
  assert.match(await text(rows), /00009999/);
  await page.keyboard.press("/");
  await page.keyboard.type("00004711");
  assert.equal(await text(page.locator("#shown")), "1 of 1 shown");
  await page.fill("#search", "");
  await page.getByLabel("still open").uncheck();
  assert.equal(await rows.count(), 1);

  for (const part of ["edges over time", "agreement on the corpus", "builtin", "stale", "<i>never</i>"]) {
    assert.ok((await text(page.locator("article"))).includes(part), part);
  }
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  assert.deepEqual(surprises, []);
} finally {
  await browser.close();
}
