// The panels that take one cluster apart: its centre, where it goes, its steps and its lineage.

const HEAT_CATEGORIES = 12;

/** `shares` are [label, share]. The largest fills its bar. */
function barList(shares) {
  const top = Math.max(...shares.map(([, share]) => share));
  const row = ([name, share]) => h("li", name, h("span.bar", meter(share / top), h("b", percent(share))));
  return h("ul.bars", shares.map(row));
}

function categoryBars(shares) {
  const largest = Object.entries(shares).sort((a, b) => b[1] - a[1]).slice(0, 7);
  return barList(largest.map(([name, share]) => [label(name), share]));
}

function behaviourPanels({ behaviour, sources }) {
  const origins = [
    ...sources.hosts.map(({ host, share }) => [host, share]),
    ["Direct or unknown", sources.direct],
    ["Other sites", sources.other],
  ].filter(([, share]) => share > 0);
  const named = origins.sort((a, b) => b[1] - a[1]).map(([host, share]) => [h("span.label", h("span", host)), share]);
  return [
    panel("Where it begins", "The share of visits, by first page.", categoryBars(behaviour.first)),
    panel("Where it leaves", "The share of visits, by last page.", categoryBars(behaviour.exits)),
    panel("What it looks at", "The share of page views.", categoryBars(behaviour.views)),
    panel(
      "Where it comes from",
      "The share of visits, by referring site.",
      view.site.sources.direct < 0.9999 ? barList(named) : h("p.hint", "The input names no referring sites."),
    ),
  ];
}

function centrePanel({ typical_path, parameters: { medoid, centre, continuations, top_pages, transitions } }) {
  if (medoid) {
    const pages = top_pages.slice(0, 5).map(({ page, share }) => [label(page), share]);
    const hint = "The real visit that is nearest to the others, and the pages that weigh most.";
    return panel("Medoid", hint, pathView(medoid.slice(0, 12)), barList(pages));
  }
  if (continuations) {
    const walk = ({ path, ends }) => (ends ? [...path, "leaves"] : path);
    const fork = (next) => [
      h("span.label", walk(next).slice(0, -1).map(square), "→", label(walk(next).at(-1))),
      next.share,
    ];
    const hint = "The opening that its visits are nearest to, and where they turn off, as shares of all visits.";
    return panel("Centre path", hint, pathView(walk(centre)), barList(continuations.slice(0, 6).map(fork)));
  }
  const step = ({ from, to, probability }) => [h("span.label", square(from), "→", label(to ?? "leaves")), probability];
  const hint = "A way that many of its visits take, and the chance of each of its commonest steps.";
  return panel("Typical path", hint, pathView(typical_path), barList(transitions.slice(0, 6).map(step)));
}

function heatMap({ views, transitions }) {
  const names = Object.keys(views).sort((a, b) => views[b] - views[a]).slice(0, HEAT_CATEGORIES);
  const top = Math.max(...transitions.map((step) => step.joint));
  const cell = (source, target) => {
    const joint = transitions.find((step) => step.source === source && step.target === target)?.joint ?? 0;
    const heat = joint && Math.sqrt(joint / top);
    const title = `${source} → ${target ?? "leaves"}: ${percent(joint)} of steps`;
    const text = joint >= 0.005 ? Math.round(100 * joint) : "";
    return h("td", { title, style: `--heat:${Math.round(100 * heat)}%`, class: heat > 0.65 && "hot" }, text);
  };
  const heading = (name) => h("th", { scope: "col", "aria-label": name }, square(name));
  const row = (source) =>
    h("tr", h("th", { scope: "row" }, label(source, 22)), [...names, null].map((target) => cell(source, target)));
  const grid = h(
    "table.heat",
    h("thead", h("tr", h("td"), names.map(heading), h("th", { scope: "col" }, "exit"))),
    h("tbody", names.map(row)),
  );
  return panel("Its steps", "From the row to the column, in per cent of all its steps.", h("div.scroller", grid));
}

function lineagePanel({ id, lineage }) {
  const mention = (other) => {
    const known = clusterById(other);
    return known ? h("a", { href: `#${view.shown}/${other}` }, known.name) : `cluster ${other}`;
  };
  const words = ({ event, cluster, other }) => {
    if (event === "split") return cluster === id ? ["Split from ", mention(other)] : [mention(cluster), " split off"];
    return event === "merge" ? ["Took in ", mention(cluster)] : "First found";
  };
  const entry = (event) => {
    const when = event.time ? `${moment(event.time)}, ` : "";
    return h("li", words(event), h("small", `${when}after ${plural(event.sessions, "visit")}`));
  };
  const hint = lineage.length ? "Newest first." : "It is older than the events on record.";
  return panel("Lineage", hint, h("ol.lineage", lineage.toReversed().slice(0, 8).map(entry)));
}
