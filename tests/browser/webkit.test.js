import assert from "node:assert/strict";
import { mainFlows } from "./support/main-flows.js";
import { Person } from "./support/person.js";
import { needs } from "./support/programs.js";
import { scenario } from "./support/scenario.js";
import { WEBKIT, WebKit } from "./support/webkit.js";

scenario(
  "the main flows work in WebKit",
  async (setting) => {
    const webkit = setting.stage.own(new WebKit());
    await webkit.start();
    const person = new Person(webkit);
    setting.stage.people.push(person);
    await mainFlows(setting, person);
    assert.deepEqual(await webkit.errors(), []);
  },
  needs(WEBKIT, "webkit2gtk-driver with xvfb"),
);
