// The page's frame. Each view listens to the stream by itself.
import "./activity.js";
import "./approvals.js";
import "./attention.js";
import "./changes.js";
import "./composer.js";
import "./conversation.js";
import "./keys.js";
import "./modes.js";
import "./permissions.js";
import { byId, fill, fit, h, name } from "./dom.js";
import { connect, on } from "./server.js";
import { route } from "./views.js";
import { withTilde } from "./format.js";

let routed = false;

on("status", (status) => {
  const facts = [["Workspace", withTilde(status.workspace)], ["Model", status.noModel ? "None" : status.model]];
  fill(byId("facts"), ...facts.flatMap(([term, value]) => [h("dt", {}, term), h("dd", {}, name(value))]));
  if (!routed) route(status.noModel ? "approvals" : "conversation");
  routed = true;
});

addEventListener("resize", () => document.querySelectorAll("textarea").forEach(fit));

connect((problem) => {
  const banner = byId("offline");
  if (banner.textContent !== problem) fill(banner, problem);
  banner.hidden = !problem;
});
