// The headline: how many kinds there are, the site's own figures, and the few facts most worth knowing.

function overview() {
  const { clusters, note } = view.listing;
  const outcomes = view.site.outcomes;
  const strays = 1 - clusters.reduce((sum, cluster) => sum + cluster.share, 0);
  const goals = outcomes?.conversions.map((conversion) => ({
    label: shortPath(conversion.goal, 20),
    value: percent(conversion.rate),
    title: `Visits that reach ${conversion.goal}: ${interval(conversion)}`,
  }));
  const lead = "Each row in a tile is a real visit, and each square a page view.";
  return h(
    "section.overview",
    h(
      "div.headline",
      h("h1", `${plural(clusters.length, "kind")} of visit, `, h("span", MODELS[view.shown].by)),
      h("p", lead, strays >= 0.005 && ` ${percent(strays)} of visits fit none.`, note && ` ${note}`),
    ),
    outcomes && figures([...outcomeFigures(outcomes), ...goals.slice(0, 3)]),
    outcomes && clusters.length > 1 && h("ul.takeaways", takeaways(outcomes).slice(0, 3)),
  );
}

function takeaways(site) {
  const sound = view.listing.clusters.filter((cluster) => cluster.outcomes?.sampled >= 30);
  const best = (score) => sound.toSorted((a, b) => score(b) - score(a)).find((cluster) => score(cluster) > 0);
  const say = (topic, cluster, text) =>
    cluster && h("li", h("small", topic), h("a", { href: `#${view.shown}/${cluster.id}` }, cluster.name), text(cluster));

  /** The cluster that brings the most of something, beyond what its size accounts for. */
  const source = (topic, rateOf, what) => {
    const part = (cluster) => Math.min(1, (cluster.share * rateOf(cluster.outcomes)) / rateOf(site));
    const excess = (cluster) => (part(cluster) > 1.5 * cluster.share ? part(cluster) - cluster.share - 0.03 : 0);
    const text = (cluster) => ` is ${percent(cluster.share)} of visits and ${percent(part(cluster))} of ${what}.`;
    return rateOf(site) > 0 && say(topic, best(excess), text);
  };
  const trend = (cluster) => view.history.trends[cluster.id] ?? 0;
  const moved = (cluster) => ` has ${trend(cluster) > 0 ? "gained" : "lost"} ${points(trend(cluster))} of share lately.`;
  return present([
    site.conversions.map(({ goal }, index) =>
      source("Conversion", (outcomes) => outcomes.conversions[index].rate, `those that reach ${goal}`),
    ),
    site.error_rate > 0.005 && source("Errors", (outcomes) => outcomes.error_rate, "those that meet an error"),
    say("Trend", best((cluster) => Math.abs(trend(cluster))), moved),
    source("Depth", (outcomes) => outcomes.mean_length, "page views"),
    source("Bounces", (outcomes) => outcomes.bounce_rate, "those that end after one page"),
  ]);
}

function points(change) {
  return `${Math.abs(100 * change).toFixed(1)} points`;
}
