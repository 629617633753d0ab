// The page from top to bottom, and what it says when there are no clusters to show.

function pageView() {
  if (view.connection === "token") return [topBar(), h("main", tokenForm())];
  if (!view.status) return [topBar(), h("main", view.connection === "down" ? unreachable() : connecting())];
  const hasClusters = view.listing.clusters.length > 0;
  const body = hasClusters
    ? [overview(), h("div.canvas", tiles(), legend()), timelines(), lookUp()]
    : waiting(view.status);
  return [topBar(), healthStrip(), h("main", { class: view.connection }, notices(), body)];
}

function topBar() {
  const mark = [0, 1, 2, 0, 1, null, 0, null, null].map((hue) => h("i", { style: hue != null && colouring(hue) }));
  return h(
    "header.top",
    h("div.brand", h("span.mark", { "aria-hidden": "true" }, mark), "clickflock"),
    view.status && view.connection !== "token" && h("nav", { "aria-label": "Model" }, modelLinks()),
    connectionBadge(),
    h("button.plain.theme", { onclick: switchTheme, "aria-label": "Switch between light and dark" }, "◐"),
  );
}

function modelLinks() {
  return Object.entries(view.status.models).map(([name, model]) => {
    const title = `${name}: ${plural(model.clusters, "cluster")}, ${MODELS[name].by}`;
    const attributes = { href: `#${name}`, title, "aria-current": name === view.shown && "page" };
    return h("a", attributes, MODELS[name].title, h("small", name));
  });
}

function connectionBadge() {
  const up = IS_REPORT ? "Report" : view.status?.caught_up ? "Live" : "Catching up";
  const text = { up, down: "Disconnected", token: "Locked", connecting: "Connecting" }[view.connection];
  return h("span.badge", { role: "status", class: { Live: "good", Disconnected: "bad" }[text] }, text);
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

function message(title, ...body) {
  return h("section.message", h("h1", title), body);
}

function connecting() {
  return message("Connecting…");
}

function unreachable() {
  return message("Cannot reach the daemon", h("p", view.fault ?? "Check that it is running. This page keeps trying."));
}

function tokenForm() {
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(event.target.elements.token.value.trim());
    poll();
  };
  const field = { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off" };
  return message(
    "This daemon needs its token",
    h("p", "Enter the value of ", h("code", "CLICKFLOCK_TOKEN"), ". It is kept in this tab until you close it."),
    h("form.row", { onsubmit }, h("input", { ...field, "aria-label": "Token" }), h("button.primary", "Unlock")),
    view.fault && h("p.fault", { role: "alert" }, view.fault),
  );
}

function waiting({ lines, page_views, sessions, open_sessions, caught_up }) {
  if (!IS_REPORT && !caught_up) {
    return message("Reading the log", h("p", `${plural(lines, "line")} so far. Clusters appear as it goes.`));
  }
  if (!lines) return message("No log lines yet", h("p", "Nothing has been read. Check the source that was given."));
  if (!page_views) {
    const advice = ["The strip above says why each was dropped; ", h("code", "clickflock parse"), " shows more."];
    return message("No page views yet", h("p", `None of ${plural(lines, "line")} is a page view. `, advice));
  }
  if (IS_REPORT) return message("Too few visits", h("p", `No clusters were found in ${plural(sessions, "visit")}.`));
  return message(
    "Warming up",
    h("p", `${plural(sessions, "visit")} finished and ${count(open_sessions)} still open.`),
    h("p", "Clusters appear once a few dozen have finished. By default that is 50 minutes after a visit’s last page."),
  );
}
