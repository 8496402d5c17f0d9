// A file of its own, because the content security policy allows no inline script.
import init from "./web.js";

try {
  await init();
} catch (error) {
  document.body.dataset.page = "broken";
  throw error;
}
