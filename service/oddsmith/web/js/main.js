// Shows the view that the address names: `#dice?expr=3d6`.

import { copy } from "./dom.js";
import { View } from "./view.js";
import deathRoll from "./views/death-roll.js";
import dice from "./views/dice.js";
import games from "./views/games.js";
import ruin from "./views/ruin.js";

const views = [dice, ruin, deathRoll, games].map((definition) => new View(definition));

function route() {
  const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const current = views.find((view) => view.name === name) ?? views[0];
  for (const view of views) {
    if (view === current) view.show(new URLSearchParams(query));
    else view.hide();
  }
}

function switchTheme() {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
  storage()?.setItem("oddsmith-theme", root.dataset.theme);
}

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // the visitor has turned storage off
  }
}

const theme = storage()?.getItem("oddsmith-theme");
if (theme) document.documentElement.dataset.theme = theme;
matchMedia("(prefers-color-scheme: dark)").onchange = () => dispatchEvent(new Event("themechange"));
document.querySelector("#theme").onclick = switchTheme;
document.querySelector("#copy-link").onclick = (event) => copy(location.href, event.target);
addEventListener("hashchange", route);
route();
