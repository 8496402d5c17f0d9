import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasModules } from "./support/modules.js";
import { line, seeTheSame } from "./support/person.js";
import { freePort } from "./support/ports.js";
import { findProgram, needs, ROOT } from "./support/programs.js";
import { scenario } from "./support/scenario.js";
import { sharedLink } from "./support/share.js";
import { until } from "./support/wait.js";

const NGINX = findProgram("NGINX", "nginx");

/** nginx, set up as the admin's guide says. Gives its port. */
async function startNginx(stage, relay) {
  const guide = readFileSync(join(ROOT, "docs/admin.md"), "utf8");
  const location = guide.match(/```nginx\n(.*?)```/s)[1].replace(":8080", `:${relay.port}`);
  const port = await freePort();
  const kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const folders = kinds.map((kind) => `${kind}_temp_path ${kind};`).join(" ");
  writeFileSync(
    join(relay.folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; ${folders} server { listen 127.0.0.1:${port}; ${location} } }`,
  );
  const nginx = spawn(NGINX, ["-p", relay.folder, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  stage.own({ close: () => nginx.kill("SIGKILL") });
  const health = () => fetch(`http://127.0.0.1:${port}/board/healthz`).catch(() => undefined);
  await until("nginx answers", async () => (await health())?.ok);
  return port;
}

async function stroke(person, y) {
  await person.press(line([400, y], [600, y]));
  await person.lift();
}

async function behindNginx({ stage }) {
  const relay = await stage.startRelay();
  const home = `http://board.test:${await startNginx(stage, relay)}/board/`;
  const a = await stage.visit("about:blank");
  const strays = [];
  a.page.on("request", (request) => {
    if (request.url().startsWith("http") && !request.url().startsWith(home)) {
      strays.push(request.url());
    }
  });
  await a.page.goto(home);
  await a.page.getByRole("button", { name: "New board" }).click();
  await a.page.waitForURL(`${home}b/*`);
  await a.settles();
  const link = await sharedLink(a, "Can edit");
  const b = await stage.join(link);
  await stroke(a, 200);
  await b.seesInkAt([500, 200], ["settled-layer"]);
  await seeTheSame(a, b);
  assert.equal((await relay.elements(link.replace("/board/", "/"))).length, 1);
  await hasModules(a, "import", "search");
  assert.deepEqual(strays, []);
}

scenario("people draw together behind nginx, under a sub-path", behindNginx, {
  bare: true,
  ...needs(NGINX, "nginx"),
});

scenario("a tab too old for its relay asks to reload, and loses nothing", async (given) => {
  // Goodbye { Version { relay: 2 } }
  const goodbye = Buffer.from([0x92, 3, 0x92, 3, 2]);
  const a = await given.stage.visit("about:blank");
  let isTooOld = false;
  await a.page.routeWebSocket(/\/ws$/, (socket) => {
    if (isTooOld) socket.onMessage(() => socket.send(goodbye));
    else socket.connectToServer();
  });
  await a.page.goto(given.links.edit);
  await a.settles();
  await given.relay.kill();
  await until("the page is offline", async () => (await a.state()) === "offline");
  await stroke(a, 200);

  isTooOld = true;
  await a.page.getByText("Quadboard has been updated").waitFor();
  // Only now, or a try that was already under way could reach it.
  await given.relay.restart();
  isTooOld = false;
  await a.page.reload();
  await until("the stroke is saved", async () => {
    return (await given.relay.elements(given.links.view)).length === 1;
  });
});
