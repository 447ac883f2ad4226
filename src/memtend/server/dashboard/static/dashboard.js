// Keys, dialogs, selection and the theme. The server draws everything else.
"use strict";

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const selected = () => all(".finding input[name=id]:checked");
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
const isPoll = (event) => event.detail.requestConfig?.elt.matches("[id^=live-]");

let position = 0; // of the current finding; after a decision, the next one takes its place
let busy = false;
let goingTo = false;
let shown = location.href;
let signedOut = false;

const DOUBLE_CLICK_MS = 500;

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

// After a decision or an undo the next one's button is under the pointer, so the second click of two must miss it.
document.addEventListener("click", (event) => {
  const button = event.target.closest("form[method=post] button:not([type=button])");
  if (button && event.detail > 1) event.preventDefault();
  if (!(button?.closest(".finding, .guarded") && event.detail)) return;
  root.classList.add("decided"); // taps are not counted as clicks are
  setTimeout(() => root.classList.remove("decided"), DOUBLE_CLICK_MS);
});

document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  // A new schedule is meant in the time of the person who sets it.
  for (const field of all("dialog[open] [data-own-zone]")) {
    field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
    delete field.dataset.ownZone;
  }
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
  if (target.matches("[data-copies-to]")) document.getElementById(target.dataset.copiesTo).value = target.value;
  if (target.matches("[data-select-all]")) all(".finding input[name=id]").forEach((box) => (box.checked = target.checked));
  if (target.form?.matches("#bulk")) showSelection();
});

document.addEventListener("DOMContentLoaded", () => makeCurrent(0));

// A new sign-in has a new form token. It is fetched, so that a form which was filled in before can be sent.
document.addEventListener("htmx:confirm", async (event) => {
  if (!signedOut || event.detail.verb !== "post") return;
  event.preventDefault();
  const page = await fetch("/answers").then((answer) => answer.text(), () => "");
  const token = parsed(page).querySelector("[name=csrf]")?.value;
  if (token) all("[name=csrf]").forEach((field) => (field.value = token));
  event.detail.issueRequest();
});

document.addEventListener("htmx:beforeRequest", (event) => {
  if (isPoll(event)) return;
  if (busy && event.detail.requestConfig.verb === "post") return event.preventDefault();
  root.classList.toggle("busy", (busy = true));
  event.detail.xhr.addEventListener("loadend", () => root.classList.toggle("busy", (busy = false)));
});

document.addEventListener("htmx:beforeSwap", (event) => {
  if (!isPoll(event)) signedOut = event.detail.xhr.status === 401;
  const dialog = document.querySelector("dialog[open]");
  if (dialog && event.detail.target.id === "notices") {
    // The open dialog would cover the notice.
    event.preventDefault();
    dialog.querySelector("[role=alert]")?.remove();
    const said = Object.assign(document.createElement("p"), { className: "callout", role: "alert" });
    said.append(...parsed(event.detail.xhr.responseText).querySelector(".notice div").childNodes);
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
  document.querySelector("[data-unsaved]")?.closest("dialog").showModal();
});

document.addEventListener("htmx:sendError", () => tell("The server does not answer. Is it still running?"));
