// Which view is shown. It is the address's fragment, so a reload stays where it was.
import { byId } from "./dom.js";

const links = [...document.querySelectorAll("nav a")].map((link) => /** @type {HTMLAnchorElement} */ (link));
/** @type {(() => void)[]} */
const listeners = [];
let current = "";

/** @param {string} view */
export const showing = (view) => current === view;

/** @param {() => void} listener is called after each change of view */
export const onView = (listener) => listeners.push(listener);

/** Shows the view in the address from now on. @param {string} first is the one to start with if it names none */
export function route(first) {
  const show = () => {
    current = links.some((link) => link.hash === location.hash) ? location.hash.slice(1) : first;
    for (const link of links) {
      const here = link.hash === `#${current}`;
      link.ariaCurrent = here ? "page" : null;
      byId(`view-${link.hash.slice(1)}`).hidden = !here;
    }
    byId(`${current}-title`).focus();
    listeners.forEach((listener) => listener());
  };
  addEventListener("hashchange", show);
  show();
}
