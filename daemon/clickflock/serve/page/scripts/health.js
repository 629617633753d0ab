// The strip that says whether the daemon keeps up, and the notices that need somebody's eye.

function healthStrip() {
  const { lines, page_views, sessions, open_sessions, dropped, sources, snapshot, event_time } = view.status;
  const item = (label, value, title, bad) => h("li", { title, class: bad && "bad" }, label, " ", h("b", value));
  const lags = sources?.map(({ lag, unit }) => quantity(lag, unit));
  const names = sources?.map((source) => source.name).join("\n");
  const age = snapshot && `${duration(snapshot.age_seconds)} old`;
  const drop = ([reason, dropCount]) =>
    item(reason.replaceAll("_", " "), percent(dropCount / lines), plural(dropCount, "line"), reason === "unparsed");
  return h(
    "aside.health",
    { "aria-label": "Health" },
    h(
      "ul",
      item("Page views", count(page_views), `in ${plural(lines, "line")}`),
      item("Visits", count(sessions), "finished, robots’ too"),
      !IS_REPORT && item("Open", count(open_sessions), "visits that are not closed yet"),
      sources && item("Lag", lags.join(" + ") || "–", names, sources.some((source) => source.fault)),
      view.site.timed && event_time && item("Log time", moment(event_time)),
      snapshot && item("Snapshot", snapshot.fault ? `failing, ${age}` : age, snapshot.fault, snapshot.fault),
    ),
    Object.keys(dropped).length > 0 && h("ul", h("li", "Dropped lines:"), Object.entries(dropped).map(drop)),
  );
}

function notices() {
  const notice = (kind, title, text) => h("p.notice", { class: kind }, h("b", title), " ", text);
  const since = moment(view.heardAt / 1000, 0);
  const change = view.live?.now.models[view.shown]?.change;
  return h(
    "div.notices",
    { role: "alert" },
    view.connection === "down" && notice("bad", "Disconnected.", `This is as of ${since}. The page keeps trying.`),
    change?.shift >= 1 && notice("bad shift", "Behaviour has shifted.", changeInWords(change)),
    view.status.faults?.map((fault) => notice("bad", "Fault:", fault)),
    view.status.warnings.map((warning) => notice("", "Warning:", warning)),
  );
}

function changeInWords({ measure, cluster, usual, now }) {
  const name = cluster == null ? null : `“${clusterById(cluster)?.name ?? `cluster ${cluster}`}”`;
  const against = `in the last minutes, against the usual ${percent(usual)}.`;
  if (measure === "error_rate") return `${percent(now)} of ${name ?? "all"} visits met an error ${against}`;
  if (measure === "share") return `${percent(now)} of visits ${name ? `were ${name}` : "fitted no cluster"} ${against}`;
  const how = now > usual ? "less" : "more";
  return `Visits are ${how} predictable than usual: ${now.toFixed(2)} bits a step, against ${usual.toFixed(2)}.`;
}
