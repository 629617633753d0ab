// Numbers, times and terms as the page says them.

const MODELS = {
  markov: { title: "Navigation", by: "by how they move through the site" },
  fuzzy: { title: "Interests", by: "by what they look at" },
  paths: { title: "Openings", by: "by how they begin" },
};

const SCORES = {
  bits_per_step: ["Bits per step", "Lower is better. Dashed: one chain for all visits."],
  bits_per_view: ["Bits per view", "Lower is better."],
  spread: ["Spread", "Distance from the centre path. Lower is better."],
  xie_beni: ["Xie–Beni", "Lower is better."],
  fukuyama_sugeno: ["Fukuyama–Sugeno", "Lower is better."],
  zahid_sc: ["Zahid’s SC", "Higher is better."],
  error_index: ["Error index", "Lower is better."],
  unassigned: ["In no cluster", "The share of visits."],
};

function percent(share) {
  if (share == null) return "–";
  if (share > 0 && share < 0.0001) return "<0.01%";
  const digits = share === 0 || share >= 0.0995 ? 0 : share >= 0.001 ? 1 : 2;
  return `${(100 * share).toFixed(digits)}%`;
}

function count(number) {
  const notation = number >= 1e6 ? "compact" : "standard";
  return number.toLocaleString("en", { notation, maximumFractionDigits: number >= 1e6 ? 1 : 0 });
}

function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 570) return `${(seconds / 60).toFixed(1)} min`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / 86400)} days`;
}

/** A time in the reader's zone. `span` is the seconds that it must be told apart from others over. */
function moment(seconds, span = 86400) {
  const date = new Date(seconds * 1000);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const day = span >= 43200 ? { year, month: "short", day: "numeric" } : {};
  const time = span < 20 * 86400 ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } : {};
  return date.toLocaleString("en-GB", { ...day, ...time });
}

function quantity(amount, unit) {
  if (unit !== "bytes") return `${count(amount)} ${unit}`;
  const power = Math.min(4, Math.floor(Math.log10(Math.max(amount, 1)) / 3));
  return `${(amount / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function interval({ low, high }) {
  return `${percent(low)} to ${percent(high)}`;
}

/** A long path without its first segments, which say least. */
function shortPath(name, most = 28) {
  if (name.length <= most) return name;
  const cut = name.indexOf("/", name.length - most + 1);
  return `…${name.slice(cut > 0 && cut < name.length - 3 ? cut : 1 - most)}`;
}

/** The figures that every group of visits is described by. */
function outcomeFigures(outcomes) {
  const { timed } = view.site;
  return present([
    { label: "pages", value: outcomes.mean_length.toFixed(1), title: "Page views in a visit, on average" },
    timed && {
      label: "duration",
      value: duration(outcomes.median_seconds),
      title: "Median duration, without bounces",
    },
    { label: "bounce", value: percent(outcomes.bounce_rate), title: "Bounces: visits of one page" },
    timed && { label: "errors", value: percent(outcomes.error_rate), title: "Visits that met a 4xx or 5xx" },
  ]);
}

function figures(list) {
  return h("dl.figures", list.map(({ label, value, title }) => h("div", { title }, h("dt", label), h("dd", value))));
}
