// Each category's square: a colour for its part of the site, and letters that no other category has.
// The letters alone tell all 64 apart, so nothing depends on seeing colour.

const HUES = [
  ["#3b6fd4", "#fff"], ["#f0a530", "#2b1d00"], ["#17805f", "#fff"], ["#c8432b", "#fff"],
  ["#7fc8ee", "#08283a"], ["#8a4bb8", "#fff"], ["#ece05a", "#2e2a00"], ["#f2a0c0", "#3d0c20"],
  ["#414c94", "#fff"], ["#a5d68a", "#16300a"], ["#84573a", "#fff"], ["#a02a63", "#fff"],
  ["#7adbcb", "#07332c"], ["#c5b3f0", "#241254"], ["#6a7420", "#fff"], ["#f7c9a3", "#42220a"],
];
const GREY = ["#b9bfca", "#1b202a"];
const OTHER = "(other)";
const LARGEST_FAMILY = 9;

let symbols = new Map();
let families = [];

/** Symbols stay as they are for as long as the categories do. */
function assignSymbols({ categories, behaviour }) {
  if (categories.length === symbols.size && categories.every((name) => symbols.has(name))) return;
  const share = (name) => (Object.hasOwn(behaviour.views, name) ? behaviour.views[name] : 0);
  const total = (names) => names.reduce((sum, name) => sum + share(name), 0);
  const named = categories.filter((name) => name !== OTHER).sort((a, b) => share(b) - share(a));
  families = [...divide(named, 1).sort((a, b) => total(b) - total(a)), [OTHER]];
  const taken = new Set();
  const letters = new Map(named.map((name) => [name, lettersFor(name, taken)]));
  symbols = new Map(
    families.flatMap((names, hue) =>
      names.map((name) => [name, { style: colouring(name === OTHER ? -1 : hue), letters: letters.get(name) ?? "··" }]),
    ),
  );
}

/** Once the colours are used up, they come again as outlines. */
function colouring(hue) {
  const [fill, ink] = hue < 0 ? GREY : HUES[hue % HUES.length];
  return hue < HUES.length ? `background:${fill};color:${ink}` : `box-shadow:inset 0 0 0 1.5px ${fill}`;
}

/** Group names by their first segments, and go deeper while a group is too large for one colour. */
function divide(names, depth) {
  const prefix = (name) => name.split("/").slice(0, depth + 1).join("/");
  const groups = [...Map.groupBy(names, prefix).values()];
  const isLoose = (group) => depth > 1 && group.length === 1;
  const loose = groups.filter(isLoose).flat();
  const parted = groups
    .filter((group) => !isLoose(group))
    .flatMap((group) => (group.length > LARGEST_FAMILY && depth < 8 ? divide(group, depth + 1) : [group]));
  return loose.length ? [...parted, loose] : parted;
}

function lettersFor(name, taken) {
  const bare = name.replace(/\.[a-z0-9]{2,5}$/i, "").replace(/\/(index|:id)$/, "");
  const last = bare.split("/").findLast((segment) => /[\p{L}\p{N}]/u.test(segment)) ?? "";
  const [first = "/", ...rest] = last.toLowerCase().match(/[\p{L}\p{N}]/gu) ?? [];
  const number = last.match(/\d{1,2}$/) ?? [];
  const seconds = [...(rest.length ? rest : [""]), ..."23456789abcdefghijklmnopqrstuvwxyz"];
  const spare = Array.from({ length: 64 }, (_, index) => String(index + 10));
  const options = [...number, ...seconds.map((second) => first.toUpperCase() + second), ...spare];
  const letters = options.find((option) => !taken.has(option));
  taken.add(letters);
  return letters;
}

function square(name) {
  const { style, letters } = symbols.get(name) ?? { style: colouring(-1), letters: "··" };
  const faded = view.highlighted != null && view.highlighted !== name && symbols.has(view.highlighted);
  return h("i.square", { style, title: name, class: faded && "faded", "aria-hidden": "true" }, letters);
}

/** A category's square and name. A page that is no category has the name alone. */
function label(name, most) {
  return h("span.label", { title: name }, symbols.has(name) && square(name), h("span", shortPath(name, most)));
}

function pathView(names, most) {
  return h("ol.path", names.map((name) => h("li", label(name, most))));
}

function legend() {
  const views = new Map(Object.entries(view.site.behaviour.views));
  const entry = (name) => {
    const onclick = () => update({ highlighted: view.highlighted === name ? null : name });
    const attributes = { onclick, "aria-pressed": String(view.highlighted === name) };
    return h("li", h("button", attributes, label(name, 27), h("small", percent(views.get(name) ?? 0))));
  };
  const shown = families.flat().filter((name) => name !== OTHER || views.has(name));
  return h(
    "aside.legend",
    h("h2", "Parts of the site"),
    h("p.hint", "With their share of page views. Choose one to pick it out."),
    h("ul", shown.map(entry)),
  );
}
