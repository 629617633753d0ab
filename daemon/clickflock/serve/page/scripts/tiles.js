// A tile for each cluster, largest first: a row for each sampled visit, a square for each page view.

const TILE_ROWS = 10;
const TILE_SQUARES = 13;

function tiles() {
  return h("section.tiles", { "aria-label": "Clusters", onkeydown: moveAmongTiles }, view.listing.clusters.map(tile));
}

function tile(cluster) {
  const { id, name, share, outcomes, examples } = cluster;
  const shares = view.history.periods.map((period) => [period.start, period.shares[id] ?? 0]);
  return h(
    "article.tile",
    { id: `tile-${id}`, onclick: (event) => void (event.target.closest("a") || go(view.shown, id)) },
    h("h2", h("a", { href: `#${view.shown}/${id}`, title: name }, name)),
    h("div.standing", h("b.share", percent(share)), shareNotes(id), shares.length > 2 && curve([shares])),
    visitRows(examples.slice(0, TILE_ROWS), TILE_SQUARES),
    outcomes && h("footer", figures(outcomeFigures(outcomes)), goalBars(outcomes.conversions.slice(0, 3))),
  );
}

function shareNotes(id) {
  const trend = view.history.trends[id];
  const now = view.live?.now.sessions >= 20 ? view.live.now.models[view.shown]?.shares[id] : null;
  const text = trend ? `${trend > 0 ? "▲" : "▼"} ${points(trend)}` : "no trend";
  const title = "The latest quarter of the history against the rest, if they differ by more than is usual";
  return h(
    "span.notes",
    trend != null && h("span.trend", { class: trend && "moved", title }, text),
    now != null && h("span.now", { title: "Of the visits active in the last five minutes" }, `${percent(now)} now`),
  );
}

function visitRows(examples, most) {
  const row = ({ categories, page_views }) => {
    const shown = categories.slice(0, page_views > most ? most - 1 : most);
    const more = page_views - shown.length;
    const attributes = { role: "img", "aria-label": shown.join(", ") };
    return h("div.visit", attributes, shown.map(square), more > 0 && h("small", `+${more}`));
  };
  return h("div.visits", examples.length ? examples.map(row) : h("p.hint", "No recent visit is of this kind."));
}

/** Each goal's rate, on a scale that all clusters share. */
function goalBars(conversions) {
  const bar = (conversion, index) => {
    const top = Math.max(...view.listing.clusters.map((cluster) => cluster.outcomes?.conversions[index].rate ?? 0));
    return h(
      "li",
      { title: `95% interval: ${interval(conversion)}`, class: !conversion.rate && "nil" },
      h("span", shortPath(conversion.goal, 20)),
      meter(conversion.rate / (top || 1), "goal"),
      h("b", percent(conversion.rate)),
    );
  };
  return conversions.length > 0 && h("ul.goals", conversions.map(bar));
}

function moveAmongTiles(event) {
  const grid = event.currentTarget;
  const links = [...grid.querySelectorAll("h2 a")];
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const next = links[links.indexOf(event.target) + step];
  if (next && !event.altKey) {
    event.preventDefault();
    next.focus();
  }
}
