// The requests of every session, in lists of cards.
import { byId } from "./dom.js";
import { suspendKeys } from "./keys.js";
import { Card } from "./request.js";
import { on } from "./server.js";

/** Milliseconds after a request has gone unanswered during which a key may still be meant for it. */
const handover = 3000;

/** @type {Question[]} those that are open, oldest first */
let requests = [];
/** @type {Set<string>} those that were answered or dismissed here, until the server stops listing them */
const finished = new Set();

class List {
  /** @type {Card[]} in the order shown */
  cards = [];

  /** @param {string} id of the list's element */
  constructor(id) {
    this.element = byId(id);
  }

  /** @param {Question} request */
  has = (request) => this.cards.some((card) => card.request.id === request.id);

  /**
   * Shows the wanted requests. A card that is in use stays where it is, whatever has become of its request.
   * @param {Question[]} wanted @param {"append" | "prepend"} add where a new card goes
   */
  draw(wanted, add) {
    for (const card of this.cards) {
      const now = requests.find((request) => request.id === card.request.id);
      if (!(now && wanted.includes(now)) && !card.inUse) card.element.remove();
      else if (now) card.update(now);
      else if (card.progress === "open") card.close();
    }
    this.cards = this.cards.filter((card) => card.element.isConnected);
    for (const request of wanted.filter((request) => !this.has(request))) {
      const card = new Card(request, () => {
        if (card.progress === "finished") finished.add(request.id);
        draw();
      });
      this.element[add](card.element);
      this.cards[add === "append" ? "push" : "unshift"](card);
      card.update(request);
    }
  }
}

const waiting = new List("waiting"), earlier = new List("earlier"), own = new List("own-requests");
let firstLost = -Infinity;

function draw() {
  requests = requests.filter((request) => !finished.has(request.id));
  const first = waiting.cards[0];
  waiting.draw(requests.filter((request) => request.waiting), "append");
  earlier.draw(requests.filter((request) => !request.waiting && !waiting.has(request)), "prepend");
  own.draw(requests.filter((request) => request.waiting && request.own), "append");
  byId("no-requests").hidden = waiting.cards.length > 0;
  byId("earlier-part").hidden = !earlier.cards.length;

  // With no card in focus, keys go to the first. The person must notice before they go to another.
  const next = waiting.cards[0];
  if (next === first) return;
  if (first && !finished.has(first.request.id)) firstLost = performance.now();
  if (next && performance.now() - firstLost < handover) suspendKeys("another request has taken the place of the first");
}

on("requests", (open) => {
  requests = open;
  for (const id of finished) if (!open.some((request) => request.id === id)) finished.delete(id);
  draw();
});
