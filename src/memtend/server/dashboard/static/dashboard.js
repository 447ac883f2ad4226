// Keys, dialogs, selection and the theme. The server draws everything else.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const selected = () => all(".finding input[name=id]:checked");
const isPoll = (event) => event.detail.requestConfig?.elt.matches("[id^=live-]");

let position = 0; // of the current finding; after a decision, the next one takes its place
let busy = false;
let goingTo = false;
let shown = location.href;

if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = next;
  if (next === system) localStorage.removeItem("theme");
  else localStorage.theme = next;
}

function makeCurrent(index, { focus = false } = {}) {
  const findings = all(".finding");
  position = Math.max(0, Math.min(index, findings.length - 1));
  findings.forEach((finding, each) => finding.classList.toggle("current", each === position));
  if (focus) {
    findings[position]?.focus({ preventScroll: true });
    findings[position]?.scrollIntoView({ block: "nearest" });
  }
}

function showSelection() {
  const count = selected().length;
  const bulk = document.getElementById("bulk");
  bulk.classList.toggle("active", count > 0);
  bulk.querySelector(".actions").hidden = !count;
  bulk.querySelector("[data-selected]").textContent = count ? `${count} selected` : "Select all on this page";
  bulk.querySelector("[data-select-all]").checked = count === all(".finding").length;
}

function controlFor(key) {
  const places = [selected().length ? "#bulk" : null, ".finding.current"].filter(Boolean);
  const has = (control) => control.dataset.key.split(" ").includes(key);
  return [
    ...places.flatMap((place) => all(`${place} [data-key]`)),
    ...all("[data-key]").filter((control) => !control.closest(".finding, #bulk")),
  ].find(has);
}

function tell(text) {
  const notice = Object.assign(document.createElement("div"), { className: "notice problem", role: "alert" });
  notice.textContent = text;
  document.getElementById("notices").replaceChildren(notice);
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) target.form.requestSubmit();
  const typing = target.matches("textarea, select, input:not([type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const wasGoingTo = goingTo;
  goingTo = key === "g";
  if (wasGoingTo) return all("[data-go]").find((link) => link.dataset.go === key)?.click();
  if (key === "j" || key === "k") return makeCurrent(position + (key === "j" ? 1 : -1), { focus: true });
  // A key that is held down, or pressed early, must not decide a finding that nobody has seen.
  if (busy || event.repeat) return;
  const control = controlFor(key) ?? (key === "/" ? document.querySelector("nav a[href='/memories']") : null);
  if (!control) return;
  event.preventDefault();
  const box = control.closest(".finding")?.getBoundingClientRect();
  if (box && (box.bottom < 0 || box.top > innerHeight)) makeCurrent(position, { focus: true });
  else if (control.matches("[type=search]")) control.select();
  else control.click();
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  if (target.closest("[data-theme-switch]")) switchTheme();
  if (target.closest("[data-closes]")) {
    const notice = target.closest(".notice");
    if (notice) notice.remove();
    else target.closest("dialog").close();
  }
});

document.addEventListener("focusin", ({ target }) => {
  const finding = target.closest(".finding");
  if (finding) makeCurrent(all(".finding").indexOf(finding));
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  if (target.matches("[data-select-all]")) all(".finding input[name=id]").forEach((box) => (box.checked = target.checked));
  if (target.form?.matches("#bulk")) showSelection();
});

document.addEventListener("DOMContentLoaded", () => makeCurrent(0));

document.addEventListener("htmx:beforeRequest", (event) => {
  if (isPoll(event)) return;
  if (busy && event.detail.requestConfig.verb === "post") return event.preventDefault();
  root.classList.toggle("busy", (busy = true));
  event.detail.xhr.addEventListener("loadend", () => root.classList.toggle("busy", (busy = false)));
});

document.addEventListener("htmx:beforeSwap", (event) => {
  const dialog = document.querySelector("dialog[open]");
  if (dialog && event.detail.target.id === "notices") {
    // The open dialog would cover the notice.
    event.preventDefault();
    dialog.querySelector("[role=alert]")?.remove();
    const answer = new DOMParser().parseFromString(event.detail.xhr.responseText, "text/html");
    const said = Object.assign(document.createElement("p"), { className: "callout", role: "alert" });
    said.textContent = answer.querySelector(".notice div").textContent;
    dialog.querySelector(".actions").before(said);
  }
});

document.addEventListener("htmx:afterSettle", (event) => {
  if (isPoll(event) || event.target.id !== "page") return;
  const moved = shown !== location.href;
  shown = location.href;
  if (moved || document.querySelector("#live-operations[hx-get]")) scrollTo(0, 0);
  if (document.activeElement === document.body) document.getElementById("main").focus({ preventScroll: true });
  makeCurrent(moved ? 0 : position, { focus: !moved });
});

document.addEventListener("htmx:sendError", () => tell("The server does not answer. Is it still running?"));
