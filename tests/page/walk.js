// Walks the pages that tests/html.rs wrote. Usage: node walk.js FOLDER

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, withPage } from "./browser.js";

const folder = process.argv[2];
const browser = await launch();
after(() => browser.close());

function walk(title, name, visit, options = {}) {
  test(title, () => withPage(browser, join(folder, name), options, visit));
}

const isOn = (page, text) => page.locator("#butterfly .body", { hasText: text }).waitFor();
const texts = (page, selector) => page.locator(selector).allTextContents();
const box = (page, place) => page.locator(`#flame .box[title*="${place} "]`);
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

walk("the butterfly is clicked up, down and back, and the source follows", "report.html", async (page) => {
  await isOn(page, "app.py:9");
  assert.deepEqual(await texts(page, ".callers .place"), ["app.py:7", "app.py:5"]);
  assert.deepEqual(await texts(page, ".callers .evidence"), ["6/40", "12/40"]);
  assert.match((await texts(page, "#listing .current"))[0], /^45%9 +while a < b: parse\('<\/script><img/);
  await page.click(".callers a >> text=app.py:7");
  await isOn(page, "app.py:7");
  assert.deepEqual(await texts(page, "#listing .current .margin"), ["15%"]);
  await page.click(".callees a");
  await isOn(page, "app.py:9");
  await page.click("#back");
  await isOn(page, "app.py:7");
  await page.click("#listing a >> text=load() >> nth=0");
  await isOn(page, "app.py:2");
});

walk("the flame graph lights up every box of a line, and zooms", "report.html", async (page) => {
  assert.equal(await page.locator(".box.lit").count(), 2);
  const part = async () => (await box(page, "app.py:7").boundingBox()).width / (await page.locator("#flame").boundingBox()).width;
  assert.equal((await part()).toFixed(2), "0.15");
  await box(page, "app.py:7").click();
  await isOn(page, "app.py:7");
  assert.equal(await page.locator(".box.lit").count(), 1);
  await box(page, "app.py:7").click();
  assert.equal(await part(), 1);
  assert.equal(await box(page, "app.py:5").count(), 0);
  await page.click("#zoom-out");
  assert.equal((await part()).toFixed(2), "0.15");
});

walk("the keyboard alone reaches everything", "report.html", async (page) => {
  await press(page, "/");
  await page.keyboard.type("save check");
  await press(page, "ArrowDown", "Enter");
  await isOn(page, "app.py:7");
  await press(page, "ArrowUp", "Enter");
  await isOn(page, "app.py:3");
  await press(page, "Backspace");
  await isOn(page, "app.py:7");
  await press(page, "Tab", "Tab", "Tab", "ArrowUp", "ArrowLeft");
  await isOn(page, "app.py:2");
  await press(page, "Enter");
  assert.equal(await box(page, "app.py:3").count(), 0);
  await press(page, "Escape");
  assert.equal(await box(page, "app.py:3").count(), 1);
});

walk("going back never leaves the page", "report.html", async (page) => {
  await page.focus("#flame");
  await press(page, "ArrowUp", "Backspace");
  await isOn(page, "app.py:5");
  assert.ok(await page.isDisabled("#back"));
});

walk("a name with markup is shown as text", "report.html", async (page) => {
  await page.click(".callees a");
  await isOn(page, "decoder.py");
  assert.equal(await page.getAttribute(".body .label", "title"), "parse</script><b>bold");
  assert.equal(await page.locator("img, .label b").count(), 0);
});

walk("the theme follows the system until it is switched", "history.html", async (page) => {
  const light = await background(page);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(page), light);
  await page.click("#theme");
  assert.equal(await background(page), light);
});

walk("a comparison shows before and after", "comparison.html", async (page) => {
  assert.match(await page.textContent(".outcome"), /^4\.0× .*: 200 samples → 50 samples$/);
});

async function clickAround(page) {
  for (const selector of ["a.line[href]", "#butterfly .wing a", ".box", "#tables a[href]", "summary"]) {
    const last = page.locator(selector).last();
    if (await last.isVisible()) await last.click();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
  }
  assert.doesNotMatch(await page.innerText("main"), /undefined|NaN|\binf\b/);
}

for (const name of readdirSync(folder).filter((file) => file.endsWith(".html"))) {
  walk(`${name} works in a narrow window`, name, clickAround, { viewport: { width: 380, height: 700 } });
}
