// Shares and validity over time, as small charts on one axis, so that none needs a colour of its own.

/**
 * Lines through [x, y] points that fill their box; the first has its area shaded.
 * `floor` is the y at the bottom, and `cursor` an x to mark.
 */
function curve(lines, { floor = 0, ceiling = 0, cursor = null } = {}) {
  const xs = lines[0].map(([x]) => x);
  const top = Math.max(ceiling, ...lines.flat().map(([, y]) => y));
  const across = (x) => ((100 * (x - xs[0])) / (xs.at(-1) - xs[0] || 1)).toFixed(2);
  const up = (y) => (100 - (92 * (y - floor)) / (top - floor || 1)).toFixed(1);
  const [first, ...others] = lines.map((line) => `M${line.map(([x, y]) => `${across(x)} ${up(y)}`).join("L")}`);
  return h(
    "svg.curve",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    h("path.area", { d: `${first}V100H0Z` }),
    h("path.line", { d: first }),
    others.map((d) => h("path.reference", { d })),
    cursor != null && h("path.cursor", { d: `M${across(cursor)} 0V100` }),
  );
}

/** The chosen range as {at, shares, scores}, oldest first. */
function timePoints() {
  if (view.range !== "live") {
    return view.history.periods.map(({ start, shares, validity }) => ({ at: start, shares, scores: validity }));
  }
  return view.readings
    .filter((reading) => Object.keys(reading.models[view.shown]?.shares ?? {}).length)
    .map(({ time, error_rate, models }) => {
      const { shares, shift } = models[view.shown];
      return { at: time, shares, scores: { shift, error_rate } };
    });
}

function timelines() {
  const series = timePoints();
  const ranges = { history: "Finished visits", live: "Active visits, last hour" };
  const choose = (range) => update({ range, cursor: null });
  return h(
    "section.block.timelines",
    h(
      "header",
      h("h2", view.history.axis === "time" ? "Over time" : "Along the input"),
      view.site.timed && !IS_REPORT && choices("Range", ranges, view.range, choose),
    ),
    series.length < 2
      ? h("p.hint", "There is not enough to draw yet.")
      : h("div.charts", shareCharts(series), scoreCharts(series)),
  );
}

function placeName(at, series) {
  if (view.history.axis === "sessions") return `visit ${count(at)}`;
  return moment(at, series.at(-1).at - series[0].at);
}

function pointAtCursor(series) {
  return series.find((point) => point.at === view.cursor) ?? series.at(-1);
}

/** A chart that moves the cursor of all of them. */
function plot(series, lines, options) {
  const onpointermove = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const at = series[0].at + ((event.clientX - box.left) / box.width) * (series.at(-1).at - series[0].at);
    const cursor = series.reduce((a, b) => (Math.abs(b.at - at) < Math.abs(a.at - at) ? b : a)).at;
    if (cursor !== view.cursor) update({ cursor });
  };
  const attributes = { onpointermove, onpointerleave: () => update({ cursor: null }) };
  return h("div.plot", attributes, curve(lines, { ...options, cursor: view.cursor }));
}

function shareCharts(series) {
  const chosen = pointAtCursor(series);
  const onkeydown = (event) => {
    const next = series[series.indexOf(chosen) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (next) update({ cursor: next.at });
  };
  const row = ({ id, name }) => {
    const line = series.map(({ at, shares }) => [at, shares[id] ?? 0]);
    const shares = line.map(([, share]) => share);
    const range = `${percent(Math.min(...shares))} to ${percent(Math.max(...shares))}`;
    const title = h("span.name", { title: name }, name, h("small", range));
    return h("div.timeline", title, plot(series, [line]), h("b", percent(chosen.shares[id] ?? 0)));
  };
  const [from, to] = [series[0].at, series.at(-1).at];
  const ticks = [from, (from + to) / 2, to].map((at) => h("span", placeName(Math.round(at), series)));
  return h(
    "div.shares",
    { tabindex: 0, role: "group", "aria-label": "Shares over time; the arrow keys move through it", onkeydown },
    h("h3", "Share of visits", h("small", placeName(chosen.at, series))),
    view.listing.clusters.map(row),
    h("div.timeline", h("span"), h("div.axis", ticks)),
  );
}

function scoreCharts(series) {
  const lineOf = (key) => series.filter(({ scores }) => scores[key] != null).map(({ at, scores }) => [at, scores[key]]);
  const chart = ([key, [title, hint]]) => {
    const line = lineOf(key);
    if (line.length < 2) return null;
    const reference = { bits_per_step: lineOf("single_chain_bits_per_step"), shift: line.map(([at]) => [at, 1]) }[key];
    const lines = reference?.length ? [line, reference] : [line];
    const values = lines.flat().map(([, y]) => y);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const floor = least < 0 ? least - 0.2 * (most - least) : 0;
    const value = pointAtCursor(series).scores[key];
    const text = ["unassigned", "error_rate"].includes(key) ? percent(value) : (value?.toPrecision(3) ?? "–");
    const drawn = series.filter(({ scores }) => scores[key] != null);
    return h("div.score", h("h3", title, h("b", text)), plot(drawn, lines, { floor }), h("p.hint", hint));
  };
  const liveScores = {
    shift: ["Shift", "Dashed: the level at which behaviour counts as changed."],
    error_rate: ["Errors", "Active visits that met a 4xx or 5xx."],
  };
  return h("div.scores", Object.entries({ ...SCORES, ...liveScores }).map(chart));
}
