// Tells the person that a request waits, wherever they are looking: a banner, the title, the icon, a notification.
import { byId, fill, printable } from "./dom.js";
import { sayDone, sayRefused } from "./outcome.js";
import { on } from "./server.js";
import { onView, showing } from "./views.js";
import { count } from "./format.js";

/** @type {Question[]} */
let waiting = [];
/** @type {Map<string, Notification | undefined>} those that have been announced */
const announced = new Map();
const permission = () => globalThis.Notification?.permission;

function drawBanner() {
  const unseen = showing("approvals") ? [] : waiting.filter((r) => !(r.own && showing("conversation")));
  byId("elsewhere").hidden = !unseen.length;
  fill(byId("elsewhere"), `${count(unseen.length, "request")} waiting for you. Review`);
}

/** @param {Question} request */
function announce(request) {
  const body = printable(request.line.slice(0, 200));
  fill(byId("announcer"), `Allow this? ${body}`);
  if (permission() !== "granted" || document.hasFocus()) return undefined;
  // Some desktops take a notification's text for markup.
  const options = { body: body.replaceAll("<", "‹"), tag: request.id };
  const notification = new Notification("loopcode: allow this?", options);
  notification.onclick = () => {
    location.hash = "approvals";
    window.focus();
  };
  return notification;
}

on("requests", (requests) => {
  waiting = requests.filter((r) => r.waiting);
  document.title = waiting.length ? `(${waiting.length}) Waiting for you · loopcode` : "loopcode";
  document.querySelector("link[rel=icon]")?.setAttribute("href", waiting.length ? "icon-waiting.svg" : "icon.svg");
  byId("waiting-count").hidden = !waiting.length;
  fill(byId("waiting-count"), String(waiting.length));
  drawBanner();
  for (const [id, notification] of announced) {
    if (waiting.some((r) => r.id === id)) continue;
    notification?.close();
    announced.delete(id);
  }
  for (const request of waiting) if (!announced.has(request.id)) announced.set(request.id, announce(request));
});
onView(drawBanner);

const offerToNotify = () => (byId("notify").hidden = permission() !== "default");
byId("notify").onclick = async () => {
  if ((await Notification.requestPermission()) === "granted") sayDone("You will be notified of each request.");
  else sayRefused("The browser did not allow notifications. Its settings for this site can.");
  offerToNotify();
};
offerToNotify();
