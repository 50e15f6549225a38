// The requests of every session.
import { byId } from "./dom.js";
import { disarm, drawRequests, press } from "./request.js";
import { on } from "./server.js";
import { onView, showing } from "./views.js";

const waiting = byId("waiting"), earlier = byId("earlier"), own = byId("own-requests");
const disarmAll = () => [waiting, earlier, own].forEach(disarm);

on("requests", (requests) => {
  const now = requests.filter((r) => r.waiting), before = requests.filter((r) => !r.waiting).reverse();
  if (now.length !== waiting.children.length) disarm(earlier); // it moves up or down
  drawRequests(waiting, now);
  drawRequests(earlier, before);
  drawRequests(own, now.filter((r) => r.own));
  byId("no-requests").hidden = now.length > 0;
  byId("earlier-part").hidden = !before.length;
});

// With no card in focus, a key answers the first that waits.
document.addEventListener("keydown", (event) => {
  const inCard = event.target instanceof Element && event.target.closest(".request");
  if (showing("approvals") && !inCard && waiting.firstElementChild) press(waiting.firstElementChild, event);
});

onView(disarmAll);
document.addEventListener("visibilitychange", disarmAll);
