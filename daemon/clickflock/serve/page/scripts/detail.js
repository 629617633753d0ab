// The dialog about one cluster: its name, outcomes, and what sets it apart.

function showDetail() {
  const dialog = document.getElementById("detail");
  const [cluster, other] = view.connection === "token" ? [] : view.details;
  if (!cluster) {
    if (dialog.open) dialog.close();
    return;
  }
  dialog.onclick = (event) => void (event.target === dialog && dialog.close());
  const sides = h(
    "div.panels",
    differencesPanel(cluster, other),
    outcomesPanel(cluster, other),
    panel("Real visits", "Drawn at random from the recent ones.", visitRows(cluster.examples.slice(0, 17), 20)),
    heatMap(cluster.behaviour),
    behaviourPanels(cluster),
    centrePanel(cluster),
    lineagePanel(cluster),
  );
  show(dialog, h("div.sheet", detailHeader(cluster, other, dialog), sides));
  if (!dialog.open) dialog.showModal();
}

function detailHeader(cluster, other, dialog) {
  const option = ({ id, name }) => h("option", { value: id, selected: id === other?.id }, name);
  const onchange = ({ target }) => go(view.shown, cluster.id, ...(target.value ? [target.value] : []));
  const rivals = view.listing.clusters.filter(({ id }) => id !== cluster.id);
  const facts = `${percent(cluster.share)} of visits · cluster ${cluster.id} of ${view.shown}`;
  return h(
    "header",
    h("div.title", view.renaming ? renameForm(cluster) : clusterName(cluster), h("p.hint", facts)),
    h(
      "label.compare",
      "Compare with ",
      h("select", { id: `compare-${cluster.id}`, onchange }, option({ id: "", name: "the whole site" }), rivals.map(option)),
    ),
    h("button.plain.close", { onclick: () => dialog.close(), "aria-label": "Close", autofocus: true }, "✕"),
  );
}

function clusterName(cluster) {
  const onclick = () => {
    update({ renaming: true, renameFault: null });
    document.getElementById("new-name").select();
  };
  return h("div.row", h("h2", { id: "detail-name" }, cluster.name), !IS_REPORT && h("button.rename", { onclick }, "Rename"));
}

function renameForm({ id, name, generated_name }) {
  const stop = () => {
    update({ renaming: false });
    document.querySelector("button.rename")?.focus();
  };
  const save = async (wanted) => {
    try {
      await ask(`models/${view.shown}/clusters/${id}`, "PATCH", { name: wanted });
    } catch (error) {
      return update({ renameFault: `Not renamed: ${error.message}.` });
    }
    await poll();
    stop();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    save(document.getElementById("new-name").value);
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    stop();
  };
  return h(
    "form.row",
    { onsubmit, onkeydown },
    h("input", { id: "new-name", value: name, maxlength: 80, placeholder: generated_name, "aria-label": "Name" }),
    h("button.primary", "Save"),
    name !== generated_name && h("button.reset", { type: "button", onclick: () => save(null) }, "Use generated name"),
    h("button.cancel", { type: "button", onclick: stop }, "Cancel"),
    view.renameFault && h("p.fault", { role: "alert" }, view.renameFault),
  );
}

function table(headings, rows) {
  const row = ([first, ...cells]) => h("tr", h("th", { scope: "row" }, first), cells.map((cell) => h("td", cell)));
  const head = h("tr", h("td"), headings.map((heading) => h("th", { scope: "col", title: heading }, heading)));
  return h("table.grid", h("thead", head), h("tbody", rows.map(row)));
}

function barCell(share, kind) {
  return h("span.bar", meter(share, kind), h("b", percent(share)));
}

function differencesPanel(cluster, other) {
  const [here, there] = [cluster, other ?? view.site].map((side) => new Map(Object.entries(side.behaviour.viewed)));
  const rows = [...new Set([...here.keys(), ...there.keys()])]
    .map((name) => [name, here.get(name) ?? 0, there.get(name) ?? 0])
    .sort((a, b) => Math.abs(b[1] - b[2]) - Math.abs(a[1] - a[2]))
    .slice(0, 7)
    .map(([name, ours, theirs]) => [label(name), barCell(ours), barCell(theirs, "other")]);
  const headings = ["This kind", other?.name ?? "Whole site"];
  return panel("What sets it apart", "The share of visits that see each part of the site.", table(headings, rows));
}

function outcomesPanel(cluster, other) {
  const [here, there] = [cluster.outcomes, (other ?? view.site).outcomes];
  if (!here || !there) return panel("Outcomes", "There are no recent visits to compare.");
  const theirs = outcomeFigures(there);
  const rows = outcomeFigures(here).map(({ title, value }, index) => [title, h("b", value), theirs[index].value]);
  const rate = (conversion, tag) => [h(tag, percent(conversion.rate)), h("small", interval(conversion))];
  const goals = here.conversions.map((conversion, index) => [
    `Visits that reach ${conversion.goal}`,
    rate(conversion, "b"),
    rate(there.conversions[index], "span"),
  ]);
  const advice = ["To see conversion, name your goals: ", h("code", "--goals /checkout/thanks")];
  return panel(
    "Outcomes",
    `From ${plural(here.sampled, "sampled visit")}.${goals.length ? " Ranges are 95% intervals." : ""}`,
    table(["This kind", other?.name ?? "Whole site"], [...rows, ...goals]),
    !goals.length && h("p.hint", advice),
  );
}
